package repair

import (
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/judge"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// libraryCycles is the throughput of glibc 2.36's functions on a Zen 3, for doubles below 1. The machine model does not see into them.
var libraryCycles = [expr.NumOps]float64{
	expr.Fdim: 16, expr.Fmod: 25, expr.Remainder: 43, expr.Hypot: 40, expr.Pow: 69, expr.Atan2: 85, expr.Cbrt: 76, expr.Exp: 30,
	expr.Exp2: 15, expr.Expm1: 21, expr.Log: 17, expr.Log2: 17, expr.Log10: 27, expr.Log1p: 22, expr.Sin: 30, expr.Cos: 29,
	expr.Tan: 32, expr.Asin: 21, expr.Acos: 20, expr.Atan: 30, expr.Sinh: 41, expr.Cosh: 27, expr.Tanh: 40, expr.Asinh: 46,
	expr.Acosh: 39, expr.Atanh: 40, expr.Erf: 14, expr.Erfc: 17, expr.Tgamma: 118, expr.Lgamma: 53,
}

func newFix(code string, bits, before, after float64, executions uint64) *Fix {
	const hertz = 3e9
	before, after = tenths(before), tenths(after)
	return &Fix{Code: code, Bits: tenths(bits), CyclesBefore: before, CyclesAfter: after, Seconds: (after - before) * float64(executions) / hertz}
}

// cycles returns a formula's throughput. It takes each branch as often as a loss's samples do, or else the first.
func (s *study) cycles(formula *expr.Node, samples *judge.Loss) float64 {
	shares, order := map[*expr.Node]float64{formula: 1}, expr.Order(formula)
	var work target.Work
	calls, t := 0.0, lift.TypeOf(formula.Graph.Format)
	for i := len(order) - 1; i >= 0; i-- {
		n, op := order[i], lift.Instruction(order[i].Op)
		argShares := []float64{1, 1, 1}
		if n.Op == expr.If {
			taken := s.shareOf(n.Args[0], samples)
			argShares = []float64{1, taken, 1 - taken}
		} else if n.Op.IsTest() {
			op = ir.OpFCmp
		}
		for k, arg := range n.Args {
			shares[arg] = min(1, shares[arg]+shares[n]*argShares[k])
		}
		if calls += shares[n] * libraryCycles[n.Op]; op != ir.OpInvalid {
			timing := s.Target.Model().Timing(op, t, t)
			work.Add(&timing.Work, float32(shares[n]))
		}
	}
	return calls + float64(work.Cycles())
}

func (s *study) shareOf(test *expr.Node, samples *judge.Loss) float64 {
	if samples == nil {
		return 1
	}
	var taken, total float64
	for i, holds := range s.judge.Values(test, samples.Rows) {
		taken, total = taken+holds*float64(samples.Weights[i]), total+float64(samples.Weights[i])
	}
	return taken / max(1, total)
}

// sumCycles returns the time of a plain addition and of Kahan's, which each wait for the one before.
func (s *study) sumCycles(format expr.Format) (before, after float64) {
	const additions = 4
	t := lift.TypeOf(format)
	latency := float64(s.Target.Model().Timing(ir.OpFAdd, t, t).Latency)
	return latency, additions * latency
}
