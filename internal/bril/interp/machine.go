package interp

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/bril"
)

// A program may have this many calls in progress, and this many variables in
// them and in its speculation's checkpoints. Beyond that it has run away.
const (
	maxDepth = 1 << 22
	maxSlots = 1 << 25
)

type machine struct {
	*program
	pc       int
	executed int64
	// stack holds the frames, and the current one starts at base.
	stack []value
	base  int
	// callers[:depth] are the addresses of the calls in progress.
	callers []uint32
	depth   int
	// checkpoints are copies of the frame, one for each speculate in progress.
	checkpoints [][]value
	heap        heap

	out      *bufio.Writer
	line     []byte
	incoming []value
}

func (m *machine) start(args []string) error {
	main, err := m.lookup("main")
	if err != nil {
		return &Error{Message: err.Error()}
	}
	m.pc, m.stack, m.callers = main.start, make([]value, main.frameSize+1024), make([]uint32, 256)
	if len(args) != len(main.Params) {
		return &Error{Message: fmt.Sprintf("mismatched main argument arity: expected %d; got %d", len(main.Params), len(args))}
	}
	for i, param := range main.Params {
		if m.stack[i], err = parseArgument(args[i], param.Type); err != nil {
			return &Error{Message: err.Error()}
		}
	}
	return nil
}

func (m *machine) run() error {
	for {
		m.execute()
		in := m.code[m.pc]
		if in.op == opReturn || in.op == opReturnNothing || in.op == opEnd {
			return m.finish(in)
		}
		if err := m.step(in); err != nil {
			return err
		}
	}
}

// frame returns the variables of the running function.
func (m *machine) frame() []value {
	return m.stack[m.base : m.base+m.origins[m.pc].function.frameSize]
}

// step does an instruction at which execute has stopped.
func (m *machine) step(in instruction) (err error) {
	frame, next := m.stack[m.base:], m.pc+1
	switch in.op {
	case opCall:
		return m.prepareCall(in)
	case opLabel:
		frame[in.b], frame[in.dest] = frame[in.dest], value{uint64(in.a), kindInt}
		m.pc++
		return nil
	case opPrint:
		err = m.print(m.operands[in.a : in.a+in.b])
	case opAlloc:
		err = m.allocate(frame[in.a], &frame[in.dest])
	case opFree:
		if !m.heap.free(frame[in.a]) {
			err = m.diagnose()
		}
	case opPhi:
		err = m.choose(m.phis[in.a], frame[in.b])
	case opSpeculate:
		err = m.speculate()
	case opCommit:
		if len(m.checkpoints) == 0 {
			err = m.failf("commit in non-speculative state")
		}
		m.checkpoints = nil
	case opGuard:
		if condition := frame[in.a]; condition.tag != kindBool {
			err = m.diagnose()
		} else if condition.bits == 0 {
			next, err = int(in.dest), m.abort()
		}
	case opFail:
		err = m.failf("%s", m.messages[in.a])
	default:
		err = m.diagnose()
	}
	m.pc = next
	m.executed++
	return err
}

// prepareCall makes room for a call that is otherwise in order.
func (m *machine) prepareCall(in instruction) error {
	if len(m.checkpoints) > 0 {
		return m.failf("call not allowed during speculation")
	}
	site := &m.calls[in.a]
	needed := m.base + int(in.b) + site.callee.frameSize
	switch {
	case needed > maxSlots || m.depth == maxDepth:
		return m.failf("stack overflow: runaway recursion in @%s, %d calls deep", site.callee.Name, m.depth)
	case needed > len(m.stack):
		m.stack = grown(m.stack, min(4*needed, maxSlots))
	case m.depth == len(m.callers):
		m.callers = grown(m.callers, min(4*m.depth, maxDepth))
	default:
		return m.diagnoseArguments(site)
	}
	return nil
}

func grown[T any](old []T, length int) []T {
	larger := make([]T, length)
	copy(larger, old)
	return larger
}

// finish handles the return from main, and any other return that is wrong.
func (m *machine) finish(in instruction) error {
	var result value
	switch speculating := len(m.checkpoints) > 0; {
	case speculating && in.op == opEnd:
		return m.failf("implicit return in speculative state")
	case speculating:
		return m.failf("ret not allowed during speculation")
	case in.op == opReturn:
		if result = m.frame()[in.a]; result.tag == 0 {
			return m.undefined(m.source().Args[0])
		}
	}
	if in.op != opEnd {
		m.executed++
	}
	if m.depth > 0 {
		m.pc = int(m.callers[m.depth-1])
		return m.diagnoseResult(result)
	}
	if leaked := m.heap.firstLive(); leaked != nil {
		m.pc = leaked.allocatedAt
		return m.failf("Some memory locations have not been freed by end of execution.")
	}
	return nil
}

func (m *machine) allocate(count value, result *value) error {
	t := m.source().Type
	switch {
	case count.tag != kindInt:
		return m.diagnose()
	case !t.IsPointer():
		return m.failf("cannot allocate non-pointer type %s", t)
	case count.int() <= 0:
		return m.failf("must allocate a positive amount of memory: %d <= 0", count.int())
	case !m.heap.hasRoom(count.bits):
		return m.failf("out of memory: cannot allocate %d more entries", count.bits)
	}
	*result = m.heap.allocate(int(count.bits), kindsOf(t.Element()), m.pc)
	return nil
}

// choose runs a group of phis. An argument without a value leaves the result without one.
func (m *machine) choose(group []phi, previous value) error {
	frame := m.frame()
	m.incoming = m.incoming[:0]
	for _, each := range group {
		edge := slices.Index(each.labels, uint32(previous.bits))
		if previous.tag == 0 || edge < 0 {
			return &Error{"phi has no argument for the block that control came from", m.origins[m.pc].function.Function, each.instr}
		}
		m.incoming = append(m.incoming, frame[each.args[edge]])
	}
	for i, each := range group {
		frame[each.dest] = m.incoming[i]
	}
	m.executed += int64(len(group) - 1)
	return nil
}

func (m *machine) speculate() error {
	frame := m.frame()
	if len(m.checkpoints) == maxDepth || (len(m.checkpoints)+1)*len(frame) > maxSlots {
		return m.failf("stack overflow: runaway speculation, %d levels deep", len(m.checkpoints))
	}
	m.checkpoints = append(m.checkpoints, slices.Clone(frame))
	return nil
}

// abort rolls the variables back. As in brili, the heap and the shadow variables stay as they are.
func (m *machine) abort() error {
	if len(m.checkpoints) == 0 {
		return m.failf("abort in non-speculative state")
	}
	last := len(m.checkpoints) - 1
	frame, saved := m.frame(), m.checkpoints[last]
	for _, slot := range m.origins[m.pc].function.shadows {
		saved[slot] = frame[slot]
	}
	copy(frame, saved)
	m.checkpoints = m.checkpoints[:last]
	return nil
}

func (m *machine) print(slots []uint32) error {
	line := m.line[:0]
	for i, slot := range slots {
		if i > 0 {
			line = append(line, ' ')
		}
		switch x := m.stack[m.base+int(slot)]; x.tag {
		case 0:
			return m.undefined(m.source().Args[i])
		case kindUndef:
			return m.failf("print of undefined value")
		default:
			line = x.appendTo(line)
		}
	}
	m.line = append(line, '\n')
	_, err := m.out.Write(m.line)
	return err
}

// failf returns an error at the current instruction.
func (m *machine) failf(format string, args ...any) error {
	at := m.origins[m.pc]
	return &Error{fmt.Sprintf(format, args...), at.function.Function, at.instr}
}

func (m *machine) undefined(name string) error { return m.failf("undefined variable %s", name) }

// variable reads a variable of the running function by name.
func (m *machine) variable(name string) value {
	return m.frame()[m.origins[m.pc].function.slots[slotName{name: name}]]
}

// source returns the current instruction as it was written.
func (m *machine) source() *bril.Instr { return m.origins[m.pc].instr }
