package symbols

import (
	"bytes"
	"encoding/binary"
)

// Reading calls and jumps tells what a stack does not: the name by which a stripped library
// was entered, and the functions that left by a tail call. Instructions are not decoded in
// order, so bytes count as a branch only if they lead exactly to a function or an import.

// target is where a branch leads: to a function of the same module, to an import, or to neither as far as is known.
type target struct {
	function *function
	imported string
}

// jump is a tail call.
type jump struct {
	address uint64
	target
}

// The starts of the branches that end in a 32-bit displacement.
const (
	directCall, directJump = "\xe8", "\xe9"
	callViaSlot            = "\xff\x15"
	jumpViaSlot            = "\xff\x25"
)

const shortJump = 0xeb

// destination returns the address that the instruction at address refers to, if it starts with opcode.
func (m *module) destination(address uint64, opcode string) (uint64, bool) {
	code, _ := m.codeAt(address)
	if len(code) < len(opcode)+4 || string(code[:len(opcode)]) != opcode {
		return 0, false
	}
	return address + uint64(len(opcode)+4) + uint64(int32(binary.LittleEndian.Uint32(code[len(opcode):]))), true
}

func (m *module) targetAt(address uint64) target {
	if f := m.functionAt(address); f != nil && f.start == address {
		return target{function: f}
	}
	code, isPLT := m.codeAt(address)
	if !isPLT {
		return target{}
	}
	const endBranch, boundsPrefix = "\xf3\x0f\x1e\xfa", "\xf2"
	rest := bytes.TrimPrefix(bytes.TrimPrefix(code, []byte(endBranch)), []byte(boundsPrefix))
	slot, _ := m.destination(address+uint64(len(code)-len(rest)), jumpViaSlot)
	return target{imported: m.imports[slot]}
}

func (m *module) branchTarget(address uint64, direct, viaSlot string) target {
	if destination, ok := m.destination(address, direct); ok {
		return m.targetAt(destination)
	}
	slot, _ := m.destination(address, viaSlot)
	return target{imported: m.imports[slot]}
}

// callee returns the target of the call whose last byte is at an address.
func (m *module) callee(last uint64) target {
	if t := m.branchTarget(last-4, directCall, callViaSlot); t != (target{}) {
		return t
	}
	return m.branchTarget(last-5, directCall, callViaSlot)
}

// branches are what seem to be a function's jumps.
type branches struct {
	tailCalls []jump
	// isTarget marks the addresses within the function that they lead to.
	isTarget map[uint64]bool
}

func (m *module) branchesOf(f *function) *branches {
	if m.branches[f] != nil {
		return m.branches[f]
	}
	found := &branches{isTarget: map[uint64]bool{}}
	code, _ := m.codeAt(f.start)
	code = code[:min(uint64(len(code)), f.end-f.start)]
	for i := 0; i+1 < len(code); i++ {
		address := f.start + uint64(i)
		var destination uint64
		var t target
		switch first, second := code[i], code[i+1]; {
		case first == directJump[0]:
			destination, _ = m.destination(address, directJump)
		case first == 0x0f && second&0xf0 == 0x80: // a conditional jump
			destination, _ = m.destination(address, string(code[i:i+2]))
		case first == shortJump || first&0xf0 == 0x70:
			destination = address + 2 + uint64(int8(second))
		case first == jumpViaSlot[0]:
			t = m.branchTarget(address, directJump, jumpViaSlot)
		}
		if f.start <= destination && destination < f.end {
			found.isTarget[destination] = true
		} else if destination != 0 && code[i]&0xf0 != 0x70 {
			t = m.targetAt(destination)
		}
		if t != (target{}) {
			found.tailCalls = append(found.tailCalls, jump{address, t})
		}
	}
	m.branches[f] = found
	return found
}

// deadEnds are the instructions that do not go on to the next, and padding: the start of each, and its size.
var deadEnds = []struct {
	start string
	size  uint64
}{
	{"\xc3", 1}, {"\xeb", 2}, {directJump, 5}, {"\x0f\x0b", 2}, {"\xff\x24", 3}, {"\xff\x24", 7},
	{"\x90", 1}, {"\x0f\x1f", 3}, {"\x0f\x1f", 4}, {"\x0f\x1f", 5}, {"\x0f\x1f", 7}, {"\x0f\x1f", 8},
}

// isOnlyFallenInto reports whether the instruction at an address surely runs just after the one before it.
func (m *module) isOnlyFallenInto(address uint64) bool {
	f := m.functionAt(address)
	if f == nil || address == f.start || m.branchesOf(f).isTarget[address] {
		return false
	}
	for _, end := range deadEnds {
		if code, _ := m.codeAt(address - end.size); bytes.HasPrefix(code, []byte(end.start)) {
			return false
		}
	}
	code, _ := m.codeAt(address - 2)
	return len(code) > 1 && (code[0] != 0xff || code[1]&0xf8 != 0xe0) // a jump through a register
}

// tailChains returns the shortest chain of tail calls from a function to each target that it can reach.
func (m *module) tailChains(from *function) map[target][]jump {
	const longest = 8
	chains := map[target][]jump{}
	for queue := []*function{from}; len(queue) > 0; queue = queue[1:] {
		chain := chains[target{function: queue[0]}]
		for _, j := range m.branchesOf(queue[0]).tailCalls {
			if chains[j.target] != nil || j.function == from || len(chain) == longest {
				continue
			}
			if chains[j.target] = append(chain[:len(chain):len(chain)], j); j.function != nil {
				queue = append(queue, j.function)
			}
		}
	}
	return chains
}
