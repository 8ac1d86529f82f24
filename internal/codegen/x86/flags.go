package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// followFlags walks a block backward to see where the flags are in use, and
// drops tests of what the instruction before has just set them from.
func (d *describer) followFlags(block []int32) {
	var reader *instr
	for n, i := range slices.Backward(block) {
		in := &d.code[i]
		if in.Op == isa.TEST && reader != nil && n > 0 && reusesFlags(&d.code[block[n-1]], in, reader) {
			in.Op, in.kind = isa.NoOp, kindMarker
		}
		if !in.Op.IsPseudo() {
			in.traits = d.traitsOf(&in.Inst)
			in.untied = reader == nil && hasLeaForm(&in.Inst)
			if in.traits.FlagsWritten&isa.FlagZ != 0 {
				reader = nil
			}
		}
		if in.isBranch() || in.expand != nil || in.traits != nil && in.traits.FlagsRead != 0 {
			reader = in
		}
		in.flagsLive = reader != nil
	}
}

func (in *instr) isBranch() bool { return kindBranch <= in.kind && in.kind <= kindBranchOrParity }

// reusesFlags reports whether a test is needless, and if so adjusts its one reader.
func reusesFlags(previous, test, reader *instr) bool {
	tested, result := test.Args[0], previous.Args[0]
	if tested != test.Args[1] || result.Kind != isa.GPR || result.Reg != tested.Reg || result.Size != tested.Size ||
		reader.kind != kindBranch && reader.Op != isa.SETCC && reader.Op != isa.CMOVCC {
		return false
	}
	switch previous.Op {
	case isa.AND, isa.OR, isa.XOR:
		return true
	case isa.ADD, isa.SUB, isa.NEG, isa.ANDN, isa.BLSR:
		switch reader.Cond {
		case isa.CondL:
			reader.Cond = isa.CondS
		case isa.CondGE:
			reader.Cond = isa.CondNS
		}
		return reader.Cond.Flags()&^(isa.FlagZ|isa.FlagS) == 0
	}
	return false
}

// hasLeaForm reports whether lea could do the same into another register.
func hasLeaForm(in *isa.Inst) bool {
	out, source := in.Args[0], in.Args[1]
	if out.Kind != isa.GPR || out.Size < 4 || out.Reg < firstVirt {
		return false
	}
	return in.Op == isa.ADD && source.Kind != isa.Mem || in.Op == isa.SHL && source.Kind == isa.Imm && source.Value <= 3
}
