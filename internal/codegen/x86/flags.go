package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// followFlags walks a block backward to see where the flags are in use, and
// drops tests of what the instruction before has just set them from.
func (d *describer) followFlags(block []int32) {
	var reader *instr
	isShared := false
	d.dropRepeatedTests(block)
	for n, i := range slices.Backward(block) {
		in := &d.code[i]
		if in.Op == isa.TEST && reader != nil && !isShared && n > 0 && reusesFlags(&d.code[block[n-1]], in, reader) {
			in.Op, in.kind = isa.NoOp, kindMarker
		}
		if !in.Op.IsPseudo() {
			in.traits = d.traitsOf(&in.Inst)
			in.untied = reader == nil && hasLeaForm(&in.Inst)
			if in.traits.FlagsWritten&isa.FlagZ != 0 {
				reader, isShared = nil, false
			}
		}
		if in.isBranch() || in.expand != nil || in.traits != nil && in.traits.FlagsRead != 0 {
			reader, isShared = in, reader != nil
		}
		in.flagsLive = reader != nil
	}
}

// dropRepeatedTests lets conditional moves in a row share their comparison.
func (d *describer) dropRepeatedTests(block []int32) {
	for n := 2; n < len(block); n++ {
		test := &d.code[block[n]]
		if test.Op != isa.CMP && test.Op != isa.TEST && test.Op != isa.VUCOMISD && test.Op != isa.VUCOMISS {
			continue
		}
		before := n - 1
		for before > 0 && n-before < maxSharingMoves && d.code[block[before]].keepsFlags() {
			before--
		}
		if earlier := &d.code[block[before]]; earlier.Op == test.Op && earlier.Args == test.Args {
			test.Op, test.kind, test.N = isa.NoOp, kindMarker, 0
		}
	}
}

const maxSharingMoves = 16

func (in *instr) keepsFlags() bool {
	return in.Op == isa.CMOVCC || in.kind == kindMarker && in.firstPin == in.endPin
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
