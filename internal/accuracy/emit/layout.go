package emit

import (
	"strconv"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// block computes some named values, and then a result or one of two other blocks.
type block struct {
	parent   *block
	depth    int
	bindings []*expr.Node
	// result is the value, or the condition if there are branches.
	result  *expr.Node
	yes, no *block
}

// layout names the subexpressions that are used more than once, each in the innermost block that holds all its uses.
type layout struct {
	root  *block
	names map[*expr.Node]string
	// named lists the nodes that have names, each after those that it uses, and count the names tried.
	named []*expr.Node
	count int
}

// maxNesting is how deep an expression may get before a part is named, since compilers have limits.
const maxNesting = 24

func newLayout(root *expr.Node, isTaken func(string) bool) *layout {
	order := expr.Order(root)
	uses, homes := map[*expr.Node]int{}, map[*expr.Node]*block{}
	for _, n := range order {
		for _, arg := range n.Args {
			uses[arg]++
		}
	}
	use := func(n *expr.Node, in *block) { homes[n] = common(homes[n], in) }
	isStatement := map[*expr.Node]bool{}
	var build func(n *expr.Node, parent *block) *block
	build = func(n *expr.Node, parent *block) *block {
		b := &block{parent: parent, result: n}
		if parent != nil {
			b.depth = parent.depth + 1
		}
		if n.Op == expr.If && uses[n] <= 1 {
			isStatement[n], b.result, b.yes, b.no = true, n.Args[0], build(n.Args[1], b), build(n.Args[2], b)
		}
		use(b.result, b)
		return b
	}
	l := &layout{root: build(root, nil), names: map[*expr.Node]string{}}
	for i := len(order) - 1; i >= 0; i-- {
		for _, arg := range order[i].Args {
			if !isStatement[order[i]] {
				use(arg, homes[order[i]])
			}
		}
	}
	nesting := map[*expr.Node]int{}
	for _, n := range order {
		for _, arg := range n.Args {
			nesting[n] = max(nesting[n], nesting[arg]+1)
		}
		isTrivial := len(n.Args) == 0 || (n.Op == expr.Neg || n.Op == expr.Fabs) && len(n.Args[0].Args) == 0
		if !isTrivial && !isStatement[n] && (uses[n] > 1 || nesting[n] > maxNesting) {
			homes[n].bindings, nesting[n] = append(homes[n].bindings, n), 0
		}
	}
	l.name(l.root, isTaken)
	return l
}

func (l *layout) name(b *block, isTaken func(string) bool) {
	l.named = append(l.named, b.bindings...)
	for _, n := range b.bindings {
		for l.names[n] == "" || isTaken(l.names[n]) {
			l.count++
			l.names[n] = "t" + strconv.Itoa(l.count)
		}
	}
	if b.yes != nil {
		l.name(b.yes, isTaken)
		l.name(b.no, isTaken)
	}
}

// common returns the innermost block that holds two others, of which the first may be nil.
func common(a, b *block) *block {
	for a != nil && a != b {
		if a.depth > b.depth {
			a = a.parent
		} else {
			b = b.parent
		}
	}
	return b
}
