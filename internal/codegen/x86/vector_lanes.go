package x86

import (
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

var (
	broadcastOps = laneOps{
		widths{isa.VPBROADCASTB, isa.VPBROADCASTW, isa.VPBROADCASTD, isa.VPBROADCASTQ}, precisions{isa.VBROADCASTSS, isa.VBROADCASTSD},
	}
	extractOps = widths{isa.VPEXTRB, isa.VPEXTRW, isa.VPEXTRD, isa.VPEXTRQ}
	insertOps  = widths{isa.VPINSRB, isa.VPINSRW, isa.VPINSRD, isa.VPINSRQ}
)

// domains is an instruction for integers and for floats.
type domains struct{ integer, float isa.Op }

func (d domains) of(t ir.Type) isa.Op {
	if isSSEFloat(t) {
		return d.float
	}
	return d.integer
}

// The instructions that move 16 bytes without and with AVX-512, and 32 bytes.
var (
	extractChunkOps = [3]domains{
		{isa.VEXTRACTI128, isa.VEXTRACTF128}, {isa.VEXTRACTI32X4, isa.VEXTRACTF32X4}, {isa.VEXTRACTI64X4, isa.VEXTRACTF64X4},
	}
	insertChunkOps = [3]domains{
		{isa.VINSERTI128, isa.VINSERTF128}, {isa.VINSERTI32X4, isa.VINSERTF32X4}, {isa.VINSERTI64X4, isa.VINSERTF64X4},
	}
)

func (s *selector) chunkOp(ops [3]domains, t ir.Type, size int) isa.Op {
	if !s.CPU.AVX512 {
		return ops[0].of(t)
	}
	return ops[size/16].of(t)
}

// chunk returns piece i, of 16 or 32 bytes, of a register that holds lanes of type t.
func (s *selector) chunk(t ir.Type, x isa.Operand, size, i int) isa.Operand {
	if i == 0 {
		return sized(x, size)
	}
	return s.shared(s.chunkOp(extractChunkOps, t, size), size, x, imm(int64(i)))
}

// concatenate joins two registers of one size.
func (s *selector) concatenate(t ir.Type, low, high isa.Operand) isa.Operand {
	return s.rearrange(s.chunkOp(insertChunkOps, t, int(high.Size)), sized(low, 2*int(high.Size)), high, imm(1))
}

// scalarSource returns a scalar as memory, if its load can be folded, or as its register.
func (s *selector) scalarSource(x *ir.Value) isa.Operand {
	if s.canFold(x) {
		return s.folded(x, int(x.Type.Size()))
	}
	return s.held(x)
}

// inFirstLane returns an xmm register that starts with a scalar.
func (s *selector) inFirstLane(x *ir.Value) isa.Operand {
	if x.Type.IsFloat() {
		return s.held(x)
	}
	return s.reinterpret(x.Type.Vector(1), x)
}

// broadcast repeats a scalar in the lanes of a t.
func (s *selector) broadcast(t ir.Type, x *ir.Value) isa.Operand {
	if s.canFold(x) || s.CPU.AVX512 && !t.IsFloat() {
		return s.broadcastFrom(t, s.scalarSource(x))
	}
	return s.broadcastFrom(t, s.inFirstLane(x))
}

// broadcastFrom repeats the start of a register or of memory.
func (s *selector) broadcastFrom(t ir.Type, source isa.Operand) isa.Operand {
	if t == ir.F64.Vector(2) {
		return s.compute(isa.VMOVDDUP, t, source)
	}
	return s.compute(broadcastOps.of(t), t, source)
}

// buildVector makes a t of v's arguments from first on.
func (s *selector) buildVector(v *ir.Value, first int, t ir.Type) isa.Operand {
	if t.Size() > 16 {
		half := t.Vector(t.Lanes() / 2)
		return s.concatenate(t, s.buildVector(v, first, half), s.buildVector(v, first+half.Lanes(), half))
	}
	// Start from the constant lanes if there are any, and else from the first.
	var known strings.Builder
	hasConstants := false
	for i := range t.Lanes() {
		if lane := v.Arg(first + i); lane.Op == ir.OpConst {
			known.WriteString(lane.Bytes())
			hasConstants = true
		} else {
			known.WriteString(strings.Repeat("\x00", laneBytes(t)))
		}
	}
	var built isa.Operand
	next := 0
	if hasConstants {
		built = s.vectorConstant(t, known.String())
	} else {
		built, next = s.inFirstLane(v.Arg(first)), 1
	}
	for i := next; i < t.Lanes(); i++ {
		if lane := v.Arg(first + i); lane.Op != ir.OpConst && lane.Op != ir.OpUndef {
			built = s.insertScalar(built, lane, i)
		}
	}
	return built
}

// insertScalar replaces lane i of an xmm register.
func (s *selector) insertScalar(into isa.Operand, x *ir.Value, i int) isa.Operand {
	source := s.scalarSource(x)
	switch fromMemory := source.Kind == isa.Mem; {
	case x.Type == ir.F32:
		return s.lanewise(isa.VINSERTPS, into, source, imm(int64(i)<<4))
	case x.Type == ir.F64 && fromMemory:
		return s.lanewise([2]isa.Op{isa.VMOVLPD, isa.VMOVHPD}[i], into, source)
	case x.Type == ir.F64:
		return s.lanewise([2]isa.Op{isa.VMOVSD, isa.VUNPCKLPD}[i], into, source)
	case x.Type == ir.F16 && !fromMemory:
		source = s.compute(isa.VMOVD, ir.I32, source)
	}
	return s.lanewise(insertOps.of(x.Type), into, source, imm(int64(i)))
}

func (s *selector) insertLane(v *ir.Value) isa.Operand {
	t, into, x, lane := v.Type, v.Arg(0), v.Arg(1), int(v.Arg(2).Aux)
	switch {
	case into.Op == ir.OpUndef && lane == 0:
		return s.inFirstLane(x)
	case t.Size() <= 16:
		return s.insertScalar(s.held(into), x, lane)
	}
	return s.shuffle(newShuffle(t, s.held(into), s.broadcast(t, x), func(i int) int {
		if i == lane {
			return t.Lanes() + i
		}
		return i
	}))
}

func (s *selector) extractLane(x *ir.Value, lane int) isa.Operand {
	t, size := x.Type.Elem(), laneBytes(x.Type)
	if x.Op == ir.OpLoad && s.canReload(x) && isOnlyExtracted(x) {
		out := s.temp(t)
		s.load(out, t, displaced(s.folded(x, 0), int64(lane*size), 0))
		return out
	}
	source := s.chunk(t, s.held(x), 16, lane*size/16)
	switch lane %= 16 / size; {
	case t.IsFloat():
		return s.shuffle(newShuffle(t, source, source, func(i int) int {
			if i == 0 {
				return lane
			}
			return anyByte
		}))
	case lane == 0:
		out := s.temp(t)
		s.moveBetweenFiles(out, source, size)
		return out
	}
	return s.compute(extractOps.of(t), t, source, imm(int64(lane)))
}

// storeLane writes one lane of a vector straight to memory.
func (s *selector) storeLane(address isa.Operand, x *ir.Value, lane int) {
	t, size := x.Type.Elem(), laneBytes(x.Type)
	source := s.chunk(t, s.held(x), 16, lane*size/16)
	switch lane %= 16 / size; {
	case lane == 0 && size >= 4:
		s.store(address, t, source)
	case size == 8:
		s.emit(isa.VMOVHPS, sized(address, size), source)
	default:
		s.emit(extractOps.of(t), sized(address, size), source, imm(int64(lane)))
	}
}

// isOnlyExtracted reports whether every user of a vector takes one lane of it.
func isOnlyExtracted(v *ir.Value) bool {
	const manyUses = 64
	if v.NumUses() > manyUses {
		return false
	}
	for use := range v.Uses() {
		if use.User().Op != ir.OpExtract {
			return false
		}
	}
	return true
}
