// Package reuse owns the resizing of the buffers that are kept from one function to the next.
package reuse

import "slices"

// Resized returns a slice of n elements with arbitrary contents, in buffer's storage if it fits.
func Resized[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// Zeroed is Resized with every element cleared.
func Zeroed[T any](buffer []T, n int) []T {
	buffer = Resized(buffer, n)
	clear(buffer)
	return buffer
}
