// Package ipo owns the passes that look at more than one function: inlining,
// attribute inference, and those over a module's symbols.
package ipo
