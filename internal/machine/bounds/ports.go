package bounds

import (
	"cmp"
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/machine/model"
)

// Pressure is a spreading of work over ports that leaves the busiest as idle as can be, and so on down.
type Pressure struct {
	// Bound is the load of the busiest ports, which are Busiest.
	Bound   float64
	Busiest model.PortSet
	// Loads has each port's cycles.
	Loads   []float64
	classes []class
}

// class is all the work that has one choice of ports.
type class struct {
	model.Use
	shares []float64
}

// Pressure spreads an iteration's work over the ports.
func (g *Graph) Pressure() *Pressure {
	var uses []model.Use
	for i := range g.Nodes {
		uses = append(uses, g.Nodes[i].Uses...)
	}
	return Spread(len(g.Model.Ports), uses)
}

// Spread finds the pressure of some work. It levels one class at a time, which
// converges on the loads with the least sum of squares; those also have the least
// maximum (Fujishige, "Lexicographically optimal base of a polymatroid", 1980).
func Spread(numPorts int, uses []model.Use) *Pressure {
	const maxSweeps, tolerance = 2000, 1e-9
	p := &Pressure{Loads: make([]float64, numPorts)}
	for _, use := range uses {
		if at := p.classOf(use.Ports); at >= 0 {
			p.classes[at].Cycles += use.Cycles
		} else {
			p.classes = append(p.classes, class{use, make([]float64, numPorts)})
		}
	}
	for sweep, moved := 0, 1.0; sweep < maxSweeps && moved > tolerance; sweep++ {
		moved = 0
		for i := range p.classes {
			moved += p.level(&p.classes[i])
		}
	}
	p.findBound()
	return p
}

func (p *Pressure) classOf(ports model.PortSet) int {
	return slices.IndexFunc(p.classes, func(c class) bool { return c.Ports == ports })
}

// level pours a class's work into its least loaded ports, and returns how much moved.
func (p *Pressure) level(c *class) (moved float64) {
	others := make([]float64, 0, 64)
	for port := range c.Ports.All {
		p.Loads[port] -= c.shares[port]
		others = append(others, p.Loads[port])
	}
	slices.Sort(others)
	level, total := math.Inf(1), c.Cycles
	for i, load := range others {
		total += load
		level = min(level, total/float64(i+1))
	}
	for port := range c.Ports.All {
		share := max(0, level-p.Loads[port])
		moved += math.Abs(share - c.shares[port])
		c.shares[port] = share
		p.Loads[port] += share
	}
	return moved
}

// findBound gets the exact bound from the order of the loads: it is the work
// that only the busiest ports can do, divided by their number.
func (p *Pressure) findBound() {
	order := make([]int, len(p.Loads))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Loads[b], p.Loads[a]) })
	var set model.PortSet
	for _, port := range order {
		set |= 1 << port
		confined := 0.0
		for _, c := range p.classes {
			if c.Ports&^set == 0 {
				confined += c.Cycles
			}
		}
		if bound := confined / float64(set.Count()); bound > 0 && bound > p.Bound-1e-9 {
			p.Bound, p.Busiest = bound, set
		}
	}
}

// AddShares adds to loads the cycles that each port spends on some of the work.
func (p *Pressure) AddShares(loads []float64, uses []model.Use) {
	for _, use := range uses {
		c := &p.classes[p.classOf(use.Ports)]
		for port := range use.Ports.All {
			loads[port] += c.shares[port] * use.Cycles / c.Cycles
		}
	}
}
