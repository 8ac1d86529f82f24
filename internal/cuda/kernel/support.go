package kernel

import "embed"

// Support holds, under support/, the C that compiled kernels call, and
// whet_kernel.h, their contract with the runtime. Both are built with the runtime.
//
//go:embed support
var Support embed.FS
