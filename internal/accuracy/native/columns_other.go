//go:build !amd64

package native

import (
	"github.com/ebitengine/purego"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

func bind(function uintptr, format expr.Format) columnFunction {
	if format == expr.Binary32 {
		return bindAs[float32](function)
	}
	return bindAs[float64](function)
}

func bindAs[T float32 | float64](function uintptr) columnFunction {
	var call func(x, y T) T
	purego.RegisterFunc(&call, function)
	return func(out, x, y []float64) {
		for i := range out {
			out[i] = float64(call(T(x[i]), T(y[i])))
		}
	}
}
