package pipeline

import (
	"slices"

	"github.com/whet-compiler/whet/internal/machine/bounds"
	"github.com/whet-compiler/whet/internal/machine/model"
)

// operation is a micro-operation. Operations are numbered in program order.
type operation struct {
	model.Use
	step, offset int32
	scheduler    *scheduler
	// ready is the cycle from which it may issue, and 0 until that is known.
	ready int
	// overflowed says that it has yet to enter its scheduler.
	overflowed bool
}

type scheduler struct {
	model.Scheduler
	entries int
	// candidates are the entries whose ready cycle is known, oldest first; overflow waits to enter.
	candidates, overflow []int32
}

func (s *scheduler) waiting() int { return s.entries + len(s.overflow) }

type port struct {
	busyUntil float64
	// demand is an iteration's work for it, if each operation is spread evenly over its ports.
	demand float64
	// bound counts the waiting operations that have been given to it alone.
	bound int
}

type backEnd struct {
	operations []operation
	schedulers []scheduler
	ports      []port
	// turn rotates the choice among equally good schedulers or ports.
	turn int
}

func newBackEnd(g *bounds.Graph, iterations int) backEnd {
	b := backEnd{ports: make([]port, len(g.Model.Ports))}
	count := 0
	for i := range g.Nodes {
		for _, use := range g.Nodes[i].Uses {
			for p := range use.Ports.All {
				b.ports[p].demand += use.Cycles / float64(use.Ports.Count())
			}
			count++
		}
	}
	b.operations = make([]operation, 0, count*iterations)
	// What is behind no scheduler, such as a divider, is limited only by the window.
	rest := model.Scheduler{Ports: 1<<len(b.ports) - 1, Size: count*iterations + 1}
	for _, s := range g.Model.Schedulers {
		b.schedulers, rest.Ports = append(b.schedulers, scheduler{Scheduler: s}), rest.Ports&^s.Ports
	}
	b.schedulers = append(b.schedulers, scheduler{Scheduler: rest})
	return b
}

// steer returns the emptiest scheduler that has room and one of the ports, or nil.
func (b *backEnd) steer(ports model.PortSet) (best *scheduler) {
	for i := range b.schedulers {
		s := &b.schedulers[(i+b.turn)%len(b.schedulers)]
		if s.Ports&ports != 0 && (best == nil || s.Size+s.Overflow-s.waiting() > best.Size+best.Overflow-best.waiting()) {
			best = s
		}
	}
	return best
}

func (b *backEnd) hasRoom(nodes []bounds.Node) bool {
	for i := range nodes {
		for _, use := range nodes[i].Uses {
			if s := b.steer(use.Ports); s.waiting() >= s.Size+s.Overflow {
				return false
			}
		}
	}
	return true
}

// enqueue puts a step's micro-operations into schedulers.
func (c *core) enqueue(number int) {
	s := &c.steps[number]
	uses := c.Nodes[s.node].Uses
	s.first, s.count, s.unissued = int32(len(c.operations)), int32(len(uses)), int32(len(uses))
	for i, use := range uses {
		queue := c.steer(use.Ports)
		c.turn++
		op := operation{Use: use, step: int32(number), offset: int32(c.offsets[s.node][i]), scheduler: queue}
		if op.Ports &= queue.Ports; c.Model.BindsPorts {
			op.Ports = c.bind(op.Ports)
		}
		if op.overflowed = queue.entries >= queue.Size; op.overflowed {
			queue.overflow = append(queue.overflow, int32(len(c.operations)))
		} else {
			queue.entries++
		}
		c.operations = append(c.operations, op)
	}
}

// bind chooses the port for which the fewest operations wait.
func (b *backEnd) bind(ports model.PortSet) model.PortSet {
	best := -1
	for p := range ports.All {
		if best < 0 || b.ports[p].bound < b.ports[best].bound || b.ports[p].bound == b.ports[best].bound && b.ports[p].demand < b.ports[best].demand {
			best = p
		}
	}
	b.ports[best].bound++
	return 1 << best
}

// offer makes an operation a candidate for issue, once it is in its scheduler and knows its ready cycle.
func (c *core) offer(number int32) {
	if op := &c.operations[number]; op.ready != 0 && !op.overflowed {
		at, _ := slices.BinarySearch(op.scheduler.candidates, number)
		op.scheduler.candidates = slices.Insert(op.scheduler.candidates, at, number)
	}
}

// issue starts what can start in this cycle. A result without latency may let more start.
func (c *core) issue() {
	for again := true; again; {
		for i := range c.schedulers {
			c.issueFrom(&c.schedulers[i])
		}
		again = slices.ContainsFunc(c.unblocked, func(number int) bool { return c.steps[number].start <= c.now })
		c.settle()
	}
	for i := range c.schedulers {
		s := &c.schedulers[i]
		for ; len(s.overflow) > 0 && s.entries < s.Size; s.overflow = s.overflow[1:] {
			s.entries++
			c.operations[s.overflow[0]].overflowed = false
			c.offer(s.overflow[0])
		}
	}
}

func (c *core) issueFrom(s *scheduler) {
	if len(s.candidates) == 0 {
		return
	}
	var free model.PortSet
	for p := range s.Ports.All {
		if until := int(c.ports[p].busyUntil); until <= c.now {
			free |= 1 << p
		} else {
			c.wakeAt(until)
		}
	}
	kept := s.candidates[:0]
	for _, number := range s.candidates {
		op := &c.operations[number]
		if op.ready > c.now || op.Ports&free == 0 {
			if kept = append(kept, number); op.ready > c.now {
				c.wakeAt(op.ready)
			}
			continue
		}
		if p := c.start(op, op.Ports&free); int(c.ports[p].busyUntil) > c.now {
			free &^= 1 << p
		}
	}
	s.candidates = kept
}

// start issues an operation on the free port that others need least.
func (c *core) start(op *operation, free model.PortSet) (chosen int) {
	chosen = -1
	for p := range free.All {
		if chosen < 0 || c.ports[p].demand < c.ports[chosen].demand {
			chosen = p
		}
	}
	p := &c.ports[chosen]
	p.busyUntil = max(p.busyUntil, float64(c.now)) + op.Cycles
	if c.Model.BindsPorts {
		p.bound--
	}
	op.scheduler.entries--
	s := &c.steps[op.step]
	s.start = max(s.start, c.now-int(op.offset))
	if s.unissued--; s.unissued == 0 {
		c.begin(int(op.step))
	}
	c.wakeAt(c.now)
	return chosen
}
