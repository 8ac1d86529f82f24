// Package memory owns the passes that keep values out of memory, and that
// remove loads, stores and copies.
package memory
