package regalloc

import (
	"slices"
	"strings"
	"testing"
)

// swappingLoop has two phis that trade places on every trip, around a call.
func swappingLoop(t *testing.T) (*builder, *Result) {
	b := newBuilder()
	start := slices.Concat(b.values(general, 2), b.values(vector, 1))
	header := b.openLoop()
	x, xs := b.phi(general, start[0], NoVirt)
	y, ys := b.phi(general, start[1], NoVirt)
	xs[1], ys[1] = y, x
	b.call(fixed(use(x), 0))
	b.read(start[2], b.constant(vector))
	b.closeLoop(header)
	b.emit(Instr{}, Operand{Virt: b.virt(general), Role: EarlyDef}, use(x), use(y))
	b.end()
	return b, allocate(t, new(Allocator), b.machine, b.finish())
}

func TestCheckMissesNoLostEdit(t *testing.T) {
	b, result := swappingLoop(t)
	kinds := map[EditKind]bool{}
	for k, edit := range result.Edits {
		kinds[edit.Kind] = true
		broken := *result
		broken.Edits = slices.Delete(slices.Clone(result.Edits), k, k+1)
		if Check(b.machine, &b.f, &broken) == nil {
			t.Errorf("accepted without edit %+v\n%s", edit, listing(&b.f, result))
		}
	}
	if len(kinds) != 4 {
		t.Errorf("only %d kinds of edit were tried", len(kinds))
	}
}

func TestCheckRejectsBrokenAllocations(t *testing.T) {
	last := func(f *Func) []Operand { return f.operands(int32(len(f.Instrs) - 2)) }
	for want, damage := range map[string]func(*Func, *Result){
		"share r":              func(f *Func, _ *Result) { last(f)[0].Reg = last(f)[1].Reg },
		"overwrites":           func(f *Func, _ *Result) { last(f)[1].Reg = last(f)[2].Reg },
		"may not be in r":      func(f *Func, _ *Result) { last(f)[1].Reg = 32 },
		"may not be in memory": func(f *Func, _ *Result) { last(f)[1].Reg = NoReg },
		"tied to":              func(f *Func, _ *Result) { last(f)[0].Tie = 2 },
		"not listed as used":   func(_ *Func, r *Result) { r.Used = 0 },
		"outside the spill":    func(_ *Func, r *Result) { r.SpillSize = 0 },
	} {
		b, result := swappingLoop(t)
		damage(&b.f, result)
		if err := Check(b.machine, &b.f, result); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
