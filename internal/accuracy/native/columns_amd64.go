package native

import (
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// columnLoop returns the address of a C function (f, out, x, y, count, isSingle) that
// calls f on every element. Crossing into C costs several times what exp does.
func columnLoop() uintptr

func bind(function uintptr, format expr.Format) columnFunction {
	isSingle := uintptr(0)
	if format == expr.Binary32 {
		isSingle = 1
	}
	return func(out, x, y []float64) {
		purego.SyscallN(columnLoop(), function,
			uintptr(unsafe.Pointer(&out[0])), uintptr(unsafe.Pointer(&x[0])), uintptr(unsafe.Pointer(&y[0])),
			uintptr(len(out)), isSingle)
	}
}
