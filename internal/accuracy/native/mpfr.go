package native

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// Rounding is one of MPFR's rounding modes.
type Rounding uintptr

// The directed roundings.
const (
	Up   Rounding = 2
	Down Rounding = 3
)

// Functions of MPFR that are no operation of a formula.
const (
	// Digamma is the derivative of Lgamma.
	Digamma = expr.NumOps + iota
	nextAbove
	setString
	numFunctions
)

var loadMPFR = sync.OnceValues(func() ([]uintptr, error) {
	names := [numFunctions]string{
		expr.Add: "add", expr.Sub: "sub", expr.Mul: "mul", expr.Div: "div", expr.Sqrt: "sqrt", expr.Tgamma: "gamma",
		expr.Floor: "rint_floor", expr.Ceil: "rint_ceil", expr.Trunc: "rint_trunc", expr.Round: "rint_round",
		expr.Nearbyint: "rint_roundeven", expr.Fdim: "dim", Digamma: "digamma", nextAbove: "nextabove", setString: "set_str",
	}
	for op := range numFunctions {
		if names[op] == "" && op.IsLibrary() {
			names[op] = op.String()
		}
		if names[op] != "" {
			names[op] = "mpfr_" + names[op]
		}
	}
	return mpfrLibrary().resolve(names[:])
})

func mpfrLibrary() library {
	return library{
		name:   "MPFR",
		hint:   "install the package libmpfr6 on Debian or Ubuntu, or mpfr on Fedora, Arch or Homebrew",
		linux:  []string{"libmpfr.so.6"},
		darwin: []string{"/opt/homebrew/lib/libmpfr.6.dylib", "/usr/local/lib/libmpfr.6.dylib", "/opt/local/lib/libmpfr.6.dylib", "libmpfr.6.dylib"},
	}
}

// MPFR calls the library, for one goroutine. It neither sets nor reads MPFR's
// flags and exponent range, which are per thread, so it needs no thread of its own.
type MPFR struct {
	functions []uintptr
	args      [4]uintptr
	// sign takes what lgamma says of the sign.
	sign *Float
}

// LoadMPFR returns a caller of the library.
func LoadMPFR() (*MPFR, error) {
	functions, err := loadMPFR()
	if err != nil {
		return nil, err
	}
	return &MPFR{functions: functions, sign: &NewFloats(1, limbBits)[0]}, nil
}

// address is stable because NewFloats puts every Float on the heap.
func address(x *Float) uintptr { return uintptr(unsafe.Pointer(x)) }

func (m *MPFR) call(op expr.Op, a, b, c, d uintptr) int32 {
	m.args = [4]uintptr{a, b, c, d}
	result, _, _ := purego.SyscallN(m.functions[op], m.args[:]...)
	return int32(result)
}

// Apply sets out to op(x) if y is nil, or op(x, y), and reports whether that is exact.
func (m *MPFR) Apply(op expr.Op, out, x, y *Float, rounding Rounding) bool {
	switch {
	case op == expr.Lgamma:
		return m.call(op, address(out), address(m.sign), address(x), uintptr(rounding)) == 0
	case y == nil:
		return m.call(op, address(out), address(x), uintptr(rounding), 0) == 0
	}
	return m.call(op, address(out), address(x), address(y), uintptr(rounding)) == 0
}

// NextAbove moves x up by one step.
func (m *MPFR) NextAbove(x *Float) { m.call(nextAbove, address(x), 0, 0, 0) }

// SetHex sets out to an integer in base 16.
func (m *MPFR) SetHex(out *Float, digits string, rounding Rounding) {
	text := append([]byte(digits), 0)
	var pinner runtime.Pinner
	pinner.Pin(&text[0])
	defer pinner.Unpin()
	m.call(setString, address(out), uintptr(unsafe.Pointer(&text[0])), 16, uintptr(rounding))
}
