package native

import (
	"sync"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// Libm is the C library's functions in one format.
type Libm struct {
	functions [expr.NumOps]columnFunction
}

// columnFunction sets out[i] to f(x[i], y[i]). A function of one argument ignores y.
type columnFunction func(out, x, y []float64)

var (
	loadSingle = sync.OnceValues(func() (*Libm, error) { return loadLibm(expr.Binary32, "f") })
	loadDouble = sync.OnceValues(func() (*Libm, error) { return loadLibm(expr.Binary64, "") })
)

// LoadLibm returns the functions of a format.
func LoadLibm(format expr.Format) (*Libm, error) {
	if format == expr.Binary32 {
		return loadSingle()
	}
	return loadDouble()
}

func loadLibm(format expr.Format, suffix string) (*Libm, error) {
	names := make([]string, expr.NumOps)
	for op := range expr.NumOps {
		if op.IsLibrary() {
			names[op] = op.String() + suffix
		}
	}
	addresses, err := library{
		name:  "the C library's mathematics",
		linux: []string{"libm.so.6"}, darwin: []string{"/usr/lib/libSystem.B.dylib"},
	}.resolve(names)
	if err != nil {
		return nil, err
	}
	m := new(Libm)
	for op, address := range addresses {
		if address != 0 {
			m.functions[op] = bind(address, format)
		}
	}
	return m, nil
}

// Apply sets out[i] to op(x[i], y[i]). For one argument, y must be x.
func (m *Libm) Apply(op expr.Op, out, x, y []float64) {
	if len(out) > 0 {
		m.functions[op](out, x[:len(out)], y[:len(out)])
	}
}
