package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// Code outside may use the old SSE encodings, which are very slow while the
// upper halves of the vector registers are in use.

// findWideVectors returns, by block, whether they may be at its start; nil if never.
func (e *emitter) findWideVectors() []bool {
	if !slices.ContainsFunc(e.virts, func(v regalloc.VirtInfo) bool { return v.Size > 16 }) {
		return nil
	}
	atEntry := make([]bool, len(e.blocks))
	work := make([]int32, len(e.blocks))
	for i := range work {
		work[i] = int32(len(work) - 1 - i)
	}
	for len(work) > 0 {
		place := work[len(work)-1]
		work = work[:len(work)-1]
		wide := atEntry[place]
		for n := e.blocks[place].first; n < e.blocks[place].end; n++ {
			wide = e.touchesWide(n) || wide && !e.input.Instrs[n].Call
		}
		for _, next := range e.input.Blocks[place].Succs {
			if wide && !atEntry[next] {
				atEntry[next], work = true, append(work, next)
			}
		}
	}
	return atEntry
}

func (e *emitter) touchesWide(n int32) bool {
	described := e.input.Instrs[n]
	return slices.ContainsFunc(e.input.Operands[described.First:described.End], func(o regalloc.Operand) bool {
		return e.virts[o.Virt].Size > 16
	})
}

func (e *emitter) clearWideVectors(in *instr, n int32) {
	switch leaves := e.input.Instrs[n].Call || in.kind == kindReturn || in.kind == kindTailCall; {
	case e.touchesWide(n):
		e.wideInUse = true
	case leaves && e.wideInUse:
		e.put(isa.VZEROUPPER)
		e.wideInUse = false
	}
}
