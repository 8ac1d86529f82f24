package lift

// Two reads of p->x must be one input, or the formula would not know that they
// cancel. The optimizer's passes would find that too, but they merge operators
// and so lose their places. This only notes which values are equal.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// maxRemembered bounds the reads and writes that are remembered at one time.
const maxRemembered = 48

// computation identifies what an instruction does.
type computation struct {
	op   ir.Op
	t    ir.Type
	aux  int64
	args [4]*ir.Value
}

// remembered is a load, store or pure call whose value still holds.
type remembered struct {
	computation
	access, value *ir.Value
}

// same returns the first value that is known to equal v.
func (s *scan) same(v *ir.Value) *ir.Value {
	if first := s.firsts[v]; first != nil {
		return first
	}
	return v
}

func (s *scan) computationOf(v *ir.Value) (c computation, fits bool) {
	c = computation{op: v.Op, t: v.Type, aux: v.Aux}
	for i, arg := range v.Args() {
		if i == len(c.args) {
			return c, false
		}
		c.args[i] = s.same(arg)
	}
	return c, true
}

func (s *scan) numberValues() {
	var aliases analysis.Aliases
	aliases.Reset(s.f)
	known, atEnd := map[computation]*ir.Value{}, make([][]remembered, s.f.NumBlocks())
	for _, b := range s.loops.Order {
		var memory []remembered
		if len(b.Preds) == 1 {
			memory = slices.Clone(atEnd[b.Pred(0).ID])
		}
		for v := range b.Values() {
			op, _ := OperationOf(v)
			switch c, fits := s.computationOf(v); {
			case s.copies[v].isParameter:
				s.firsts[v] = c.args[0]
			case s.hasEffect(v):
				memory = s.overwrite(memory, v, &aliases)
			case !fits || v.Op == ir.OpPhi || v.Op == ir.OpFreeze || v.Op == ir.OpAlloca:
			case v.Op == ir.OpLoad || (v.Op == ir.OpCall || v.Op == ir.OpInvoke) && op == 0:
				memory = s.read(memory, v, c)
			case op == 0 && v.Op != ir.OpResult && (!v.Op.IsPure() || v.Type.IsVector()):
			case known[c] != nil && s.dominators.Dominates(known[c].Block, b):
				s.firsts[v] = s.same(known[c])
			default:
				known[c] = v
			}
		}
		atEnd[b.ID] = memory
	}
}

func (s *scan) read(memory []remembered, v *ir.Value, c computation) []remembered {
	i := slices.IndexFunc(memory, func(r remembered) bool { return r.computation == c })
	if i < 0 {
		return remember(memory, remembered{c, v, v})
	}
	if s.firsts[v] = s.same(memory[i].value); memory[i].access.Op == ir.OpStore {
		s.stored[v] = memory[i].value
	}
	return memory
}

func (s *scan) overwrite(memory []remembered, v *ir.Value, aliases *analysis.Aliases) []remembered {
	storesFloat := v.Op == ir.OpStore && FormatOf(v.Arg(1).Type) != 0
	memory = slices.DeleteFunc(memory, func(r remembered) bool {
		if r.op != ir.OpLoad {
			return !storesFloat || r.access.Call().Sig.ResultType() != ir.Ptr
		}
		return aliases.MayModify(v, analysis.LocationOf(r.access))
	})
	if storesFloat && v.IsSimple() && !v.Arg(1).IsConstant() {
		read := computation{op: ir.OpLoad, t: v.Arg(1).Type, args: [4]*ir.Value{s.same(v.Arg(0))}}
		memory = remember(memory, remembered{read, v, v.Arg(1)})
	}
	return memory
}

func remember(memory []remembered, r remembered) []remembered {
	if len(memory) == maxRemembered {
		memory = memory[1:]
	}
	return append(memory, r)
}
