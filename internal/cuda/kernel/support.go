// Package kernel owns the compilation of CUDA device code, in the form that
// package device describes, to host code that runs one block at a call.
package kernel

import "embed"

// Support holds, under support/, the C that compiled kernels call, and
// whet_kernel.h, their contract with the runtime. Both are built with the runtime.
//
//go:embed support
var Support embed.FS
