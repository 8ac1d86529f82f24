package egraph

import (
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/rules"
)

// Limits bound a saturation. They count steps, so that the result is the same on every machine.
type Limits struct{ Rounds, Nodes int }

// In each round a rule may add a share of the nodes and try a number of matches,
// oldest nodes first. Otherwise regrouping would use up all the room.
const (
	ruleShares = 40
	maxTries   = 6000
)

// Saturate applies rules until nothing changes or a limit is reached. After that,
// one more round merges what is equal without adding anything.
func (g *Graph) Saturate(all []rules.Rule, limits Limits) {
	m := matcher{Graph: g, constants: map[*expr.Node]Class{}}
	for range limits.Rounds {
		g.rebuild()
		before := len(g.nodes)
		for i := range all {
			m.apply(&all[i], min(limits.Nodes, len(g.nodes)+limits.Nodes/ruleShares))
		}
		if len(g.nodes) == before || before >= limits.Nodes {
			break
		}
	}
	g.rebuild()
}

// goal is a part of a pattern that a class has yet to match.
type goal struct {
	pattern *expr.Node
	class   Class
}

type matcher struct {
	*Graph
	constants map[*expr.Node]Class

	rule *rules.Rule
	// root is the node being matched, and room the size up to which the graph may grow.
	root        Class
	room, tries int
	bound       [rules.MaxVariables]Class
	goals       []goal
}

func (m *matcher) apply(rule *rules.Rule, room int) {
	m.rule, m.room, m.tries = rule, room, 0
	for i := range m.bound {
		m.bound[i] = none
	}
	// Without room, only a rule that leads to something already there is worth trying.
	isShrinking := len(rule.To.Args) == 0
	for _, m.root = range m.byOp[rule.From.Op] {
		if m.tries > maxTries || len(m.nodes) >= room && !isShrinking {
			break
		}
		m.matchNode(rule.From, m.nodes[m.root])
	}
	m.Steps += 15 * m.tries
}

// matchNode goes on with a node that has the pattern's operation.
func (m *matcher) matchNode(pattern *expr.Node, n node) {
	depth := len(m.goals)
	for {
		m.tries++
		for i, arg := range pattern.Args {
			m.goals = append(m.goals, goal{arg, n.args[i]})
		}
		m.solve()
		m.goals = m.goals[:depth]
		if !pattern.Op.IsCommutative() || n.args[0] >= n.args[1] {
			return
		}
		n.args[0], n.args[1] = n.args[1], n.args[0]
	}
}

// solve finds every way to meet the goals, and leaves them as they were.
func (m *matcher) solve() {
	if len(m.goals) == 0 {
		m.fire()
		return
	}
	next := m.goals[len(m.goals)-1]
	m.goals = m.goals[:len(m.goals)-1]
	switch pattern := next.pattern; pattern.Op {
	case expr.Variable:
		if before := m.bound[pattern.Index]; before == none || before == next.class {
			m.bound[pattern.Index] = next.class
			m.solve()
			m.bound[pattern.Index] = before
		}
	case expr.Number, expr.Named:
		if constant := m.facts[next.class].constant; constant != nil && rules.SameConstant(pattern, constant) {
			m.solve()
		}
	default:
		for _, member := range m.members[next.class] {
			if m.nodes[member].operation() == pattern.Op && m.tries <= maxTries {
				m.matchNode(pattern, m.nodes[member])
			}
		}
	}
	m.goals = append(m.goals, next)
}

func (m *matcher) fire() {
	if guarded := m.rule.NonNegative; guarded != nil && !m.facts[m.find(m.bound[guarded.Index])].isNonNegative {
		return
	}
	if len(m.nodes) < m.room || len(m.rule.To.Args) == 0 {
		m.tries += 4
		if other := m.instantiate(m.rule.To); other != none {
			m.Merge(m.root, other)
		}
	}
}

func (m *matcher) instantiate(pattern *expr.Node) Class {
	switch pattern.Op {
	case expr.Variable:
		return m.bound[pattern.Index]
	case expr.Number, expr.Named:
		c, ok := m.constants[pattern]
		if !ok {
			c = m.Add(rules.Constant(pattern, m.formulas))
			m.constants[pattern] = c
		}
		return c
	}
	n := node{op: Class(pattern.Op)}
	for i, arg := range pattern.Args {
		if n.args[i] = m.instantiate(arg); n.args[i] == none {
			return none
		}
	}
	return m.insert(n, m.root)
}
