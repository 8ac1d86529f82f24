// Package repair owns the study of a running program's accuracy, from its
// modules to a report with patches. docs/program-accuracy.md gives the design.
package repair

// DefaultMinBits is the loss above which an expression is reported.
const DefaultMinBits = 10
