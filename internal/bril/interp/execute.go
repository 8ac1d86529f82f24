package interp

import (
	"math"

	"github.com/whet-compiler/whet/internal/bril"
)

func (v value) int() int64     { return int64(v.bits) }
func (v value) float() float64 { return math.Float64frombits(v.bits) }
func float(x float64) value    { return value{math.Float64bits(x), kindFloat} }

// execute runs until the next instruction is rare or is about to fail, and
// leaves that one undone. It is one function that calls nothing, so that its
// state stays in registers.
func (m *machine) execute() {
	code, pc, frame, executed := m.code, m.pc, m.stack[m.base:], m.executed
loop:
	for ; ; executed++ {
		switch in := &code[pc]; in.op {
		case opNop:
		case opConst:
			frame[in.dest] = value{m.constants[in.b], tag(in.a)}
		case opCopy:
			x := frame[in.a]
			if x.tag == 0 {
				break loop
			}
			frame[in.dest] = x
		case opUndef:
			frame[in.dest] = value{tag: kindUndef}
		case opAdd:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindInt == 0 {
				break loop
			}
			frame[in.dest] = value{x.bits + y.bits, kindInt}
		case opSub:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindInt == 0 {
				break loop
			}
			frame[in.dest] = value{x.bits - y.bits, kindInt}
		case opMul:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindInt == 0 {
				break loop
			}
			frame[in.dest] = value{x.bits * y.bits, kindInt}
		case opDiv:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindInt == 0 || y.bits == 0 {
				break loop
			}
			frame[in.dest] = value{uint64(x.int() / y.int()), kindInt}
		case opEq:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindInt == 0 {
				break loop
			}
			frame[in.dest] = boolean(x.int() == y.int())
		case opLt:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindInt == 0 {
				break loop
			}
			frame[in.dest] = boolean(x.int() < y.int())
		case opLe:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindInt == 0 {
				break loop
			}
			frame[in.dest] = boolean(x.int() <= y.int())
		case opNot:
			x := frame[in.a]
			if x.tag != kindBool {
				break loop
			}
			frame[in.dest] = value{x.bits ^ 1, kindBool}
		case opAnd:
			x, y := frame[in.a], frame[in.b]
			// As in brili, the second operand is checked only if it matters.
			if x.tag != kindBool || y.tag != kindBool && x.bits == 1 {
				break loop
			}
			frame[in.dest] = value{(x.bits & y.bits) & 1, kindBool}
		case opOr:
			x, y := frame[in.a], frame[in.b]
			if x.tag != kindBool || y.tag != kindBool && x.bits == 0 {
				break loop
			}
			frame[in.dest] = value{(x.bits | y.bits) & 1, kindBool}
		case opFAdd:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindFloat == 0 {
				break loop
			}
			frame[in.dest] = float(x.float() + y.float())
		case opFSub:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindFloat == 0 {
				break loop
			}
			frame[in.dest] = float(x.float() - y.float())
		case opFMul:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindFloat == 0 {
				break loop
			}
			frame[in.dest] = float(x.float() * y.float())
		case opFDiv:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindFloat == 0 {
				break loop
			}
			frame[in.dest] = float(x.float() / y.float())
		case opFEq:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindFloat == 0 {
				break loop
			}
			frame[in.dest] = boolean(x.float() == y.float())
		case opFLt:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindFloat == 0 {
				break loop
			}
			frame[in.dest] = boolean(x.float() < y.float())
		case opFLe:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindFloat == 0 {
				break loop
			}
			frame[in.dest] = boolean(x.float() <= y.float())
		case opCEq:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindChar == 0 {
				break loop
			}
			frame[in.dest] = boolean(x.bits == y.bits)
		case opCLt:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindChar == 0 {
				break loop
			}
			frame[in.dest] = boolean(x.bits < y.bits)
		case opCLe:
			x, y := frame[in.a], frame[in.b]
			if x.tag&y.tag&kindChar == 0 {
				break loop
			}
			frame[in.dest] = boolean(x.bits <= y.bits)
		case opFloat2Bits:
			x := frame[in.a]
			if x.tag != kindFloat {
				break loop
			}
			frame[in.dest] = value{x.bits, kindInt}
		case opBits2Float:
			x := frame[in.a]
			if x.tag != kindInt {
				break loop
			}
			frame[in.dest] = value{x.bits, kindFloat}
		case opChar2Int:
			x := frame[in.a]
			if x.tag != kindChar {
				break loop
			}
			frame[in.dest] = value{x.bits, kindInt}
		case opInt2Char:
			x := frame[in.a]
			if x.tag != kindInt || !bril.IsCharacter(x.int()) {
				break loop
			}
			frame[in.dest] = value{x.bits, kindChar}
		case opPtrAdd:
			x, y := frame[in.a], frame[in.b]
			if x.tag&kindPointer == 0 || y.tag != kindInt {
				break loop
			}
			frame[in.dest] = value{x.bits + y.bits, x.tag}
		case opLoad:
			pointer := frame[in.a]
			region := m.heap.regionOf(pointer)
			if region == nil || pointer.bits >= uint64(len(region.cells)) || region.cells[pointer.bits].tag == 0 {
				break loop
			}
			frame[in.dest] = region.cells[pointer.bits]
		case opStore:
			pointer, x := frame[in.a], frame[in.b]
			region := m.heap.regionOf(pointer)
			if region == nil || pointer.bits >= uint64(len(region.cells)) || x.tag&region.kinds == 0 {
				break loop
			}
			region.cells[pointer.bits] = x
		case opJump:
			pc = int(in.dest)
			continue
		case opBranch:
			x := frame[in.a]
			if x.tag != kindBool {
				break loop
			}
			if x.bits != 0 {
				pc = int(in.dest)
			} else {
				pc = int(in.b)
			}
			continue
		case opCall:
			site := &m.calls[in.a]
			size := int(in.b)
			if size+site.callee.frameSize > len(frame) || m.depth >= len(m.callers) || len(m.checkpoints) > 0 {
				break loop
			}
			next := frame[size : size+site.callee.frameSize]
			for i, arg := range site.args {
				x := frame[arg.slot]
				if x.tag&arg.kinds == 0 {
					break loop
				}
				next[i] = x
			}
			for i := len(site.args); i < len(next); i++ {
				next[i].tag = 0
			}
			m.callers[m.depth] = uint32(pc)
			m.depth++
			m.base += size
			pc, frame = site.callee.start, frame[size:]
			continue
		case opReturn:
			if m.depth == 0 || len(m.checkpoints) > 0 {
				break loop
			}
			x, from := frame[in.a], int(m.callers[m.depth-1])
			call := &code[from]
			if x.tag&m.calls[call.a].results == 0 {
				break loop
			}
			m.depth--
			m.base -= int(call.b)
			pc, frame = from, m.stack[m.base:]
			frame[call.dest] = x
		case opReturnNothing, opEnd:
			if m.depth == 0 || len(m.checkpoints) > 0 {
				break loop
			}
			from := int(m.callers[m.depth-1])
			call := &code[from]
			if !m.calls[call.a].wantsNothing {
				break loop
			}
			if in.op == opEnd {
				executed--
			}
			m.depth--
			m.base -= int(call.b)
			pc, frame = from, m.stack[m.base:]
		default:
			break loop
		}
		pc++
	}
	m.pc, m.executed = pc, executed
}
