package kernel

// What device code calls and mentions.

import (
	"iter"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

// mentions yields the symbols that a definition holds the address of.
func mentions(s *ir.Symbol) iter.Seq[*ir.Symbol] {
	var targets []*ir.Symbol
	switch {
	case s.Alias != nil:
		targets = append(targets, s.Alias.Target)
	case s.Data != nil:
		for _, r := range s.Data.Relocs {
			targets = append(targets, r.Target)
		}
	default:
		for _, constant := range s.Func.Constants() {
			if constant.Op == ir.OpAddr && constant.NumUses() > 0 {
				targets = append(targets, constant.Symbol())
			}
		}
	}
	return slices.Values(targets)
}

// reach returns a function's symbol, and all that it leads to.
func reach(f *ir.Func) []*ir.Symbol {
	reached, seen := []*ir.Symbol{f.Symbol}, map[*ir.Symbol]bool{f.Symbol: true}
	for i := 0; i < len(reached); i++ {
		for s := range mentions(reached[i]) {
			if !seen[s] {
				reached, seen[s] = append(reached, s), true
			}
		}
	}
	return reached
}

// mayRun reports whether f, or a function that it leads to, has an instruction that passes the test.
func mayRun(f *ir.Func, test func(*ir.Value) bool) bool {
	return slices.ContainsFunc(reach(f), func(s *ir.Symbol) bool { return s.Func != nil && find(s.Func, test) != nil })
}

// find returns the first instruction that passes a test, or nil.
func find(f *ir.Func, test func(*ir.Value) bool) *ir.Value {
	for v := range f.Values() {
		if test(v) {
			return v
		}
	}
	return nil
}

func isIndirectCall(v *ir.Value) bool { return v.Op == ir.OpCall && v.Callee() == nil }

// calls reports whether v calls an undefined function of a name.
func calls(v *ir.Value, name string) bool {
	return v.Callee() != nil && v.Callee().IsDeclaration() && v.Callee().Name() == name
}

// mayCommunicate reports whether v may make the writes of other threads visible.
func mayCommunicate(v *ir.Value) bool {
	op := device.OpOf(v)
	return op.IsBarrier() || op.IsWarpWide() || !v.IsSimple() || isIndirectCall(v)
}

// The C library's functions that device code may call, also with the suffix f.
const (
	pureMath = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim floor " +
		"fma fmax fmin fmod hypot ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint " +
		"nextafter pow remainder rint round roundeven scalbln scalbn sin sinh sqrt tan tanh tgamma trunc y0 y1 yn"
	otherMath = "frexp modf nan remquo sincos"
)

func isMath(list, name string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(stem string) bool { return name == stem || name == stem+"f" })
}

// supportFunctions gives the host's name for the other undefined functions.
var supportFunctions = map[string]string{
	"vprintf": printf, "malloc": "whet_device_malloc", "free": "whet_device_free", "__cxa_pure_virtual": "abort",
}

const printf = "whet_printf"

// bindCalls refuses what the host cannot do for a function, and leads its calls to what it can.
func (c *compiler) bindCalls(f *ir.Func) error {
	for v := range f.Values() {
		switch callee := v.Callee(); {
		case v.Op == ir.OpAsm && v.Call().Name != "":
			return unsupported(f, v.Pos, "inline PTX in a source file")
		case v.Op == ir.OpInvoke:
			return unsupported(f, v.Pos, "exception handling in device code")
		case v.Op == ir.OpTrap:
			abort(v, errorLaunchFailure)
		case callee == nil || !callee.IsDeclaration() || strings.HasPrefix(callee.Name(), device.ProbePrefix):
		case callee.Name() == "__assertfail" && v.NumArgs() == 6:
			failAssertion(v)
		case isMath(pureMath, callee.Name()):
			// A device has no errno.
			described := *v.Call()
			described.Attrs |= ir.Stateless
			v.SetCall(&described)
		case supportFunctions[callee.Name()] != "":
			v.SetArg(0, f.Addr(c.module.LibraryFunc(supportFunctions[callee.Name()], callee.Sig), 0))
		case !isMath(otherMath, callee.Name()) && !strings.HasPrefix(callee.Name(), "__pow"):
			return undefined(f, v.Pos, callee.Symbol)
		}
	}
	for s := range mentions(f.Symbol) {
		if s.Data != nil && !s.Data.Defined && s.Section != device.Shared {
			return undefined(f, 0, s)
		}
	}
	f.RemoveUnreachable()
	return nil
}

func unsupported(f *ir.Func, pos ir.Pos, construct string) *diag.Error {
	return &diag.Error{Position: f.Where(pos), Message: "in device function " + sourceName(f.Name()) + ": " + construct + " is not supported"}
}

func undefined(f *ir.Func, pos ir.Pos, s *ir.Symbol) error {
	if name := s.Name; strings.HasPrefix(name, "cudaLaunchDevice") || strings.HasPrefix(name, "cudaGetParameterBuffer") || strings.HasPrefix(name, "__cudaCDP") {
		return unsupported(f, pos, "dynamic parallelism")
	}
	return unsupported(f, pos, sourceName(s.Name)+", which this file does not define,").
		WithHint("device code is not linked across files (nvcc's -rdc): include the definition")
}

// abort replaces an instruction and what follows it by the end of the block's run.
func abort(v *ir.Value, code int64) {
	head := v.Block
	head.SplitBefore(v)
	b := ir.AtEnd(head).At(v.Pos)
	callSupport(b, abortBlock, ir.Void, b.Const(ir.I32, code)).Callee().Attrs |= ir.NoReturn | ir.Cold
	b.Emit(ir.OpUnreachable, ir.Void)
}

func failAssertion(v *ir.Value) {
	b := ir.Before(v)
	args := []*ir.Value{v.Arg(1), v.Arg(2), v.Arg(3), v.Arg(4)}
	for _, index := range []device.Op{device.BlockIdx, device.ThreadIdx} {
		for axis := range device.Op(3) {
			args = append(args, device.Emit(b, index+axis))
		}
	}
	b.CallLibrary("whet_assert_failed", ir.Cold, ir.Void, args...)
	abort(v, errorAssert)
}
