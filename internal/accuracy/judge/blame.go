package judge

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

// maxWitnesses is the number of inaccurate samples on which the blame is worked out.
const maxWitnesses = 24

// inquiry finds the operations at fault on some inaccurate samples, the witnesses.
type inquiry struct {
	*trial
	witnesses [][]float64
	inputs    columns
	// exact has each term's true value, and mended what it would be if every culprit were correctly rounded.
	exact, mended    columns
	isCulprit        map[*lift.Term]bool
	isIllConditioned bool
	// tolerance is the error, in bits, that is nobody's fault.
	tolerance float64
}

func (t *trial) blame(indices []int, isIllConditioned bool) (losses []*Loss) {
	if len(indices) == 0 {
		return nil
	}
	q := &inquiry{trial: t, exact: columns{}, isCulprit: map[*lift.Term]bool{}, isIllConditioned: isIllConditioned, tolerance: max(2, min(4, t.minBits/2))}
	for i := 0; i < len(indices); i += len(indices)/maxWitnesses + 1 {
		q.witnesses = append(q.witnesses, t.rows[indices[i]])
	}
	q.findCulprits()
	seen := map[*lift.Term]bool{}
	for pending := []*lift.Term{t.Root}; len(pending) > 0; pending = pending[1:] {
		term := pending[0]
		if seen[term] {
			continue
		}
		if seen[term] = true; !q.isCulprit[term] || !q.matters(term) {
			pending = append(pending, term.Args...)
			continue
		}
		region, isHelpers := q.region(term)
		for _, inner := range region.Terms {
			seen[inner] = true
		}
		if pending = append(pending, region.Leaves...); !isHelpers {
			losses = append(losses, q.loss(region, term))
		}
	}
	return losses
}

// findCulprits marks the operations whose results are wrong although their operands are right.
func (q *inquiry) findCulprits() {
	for _, row := range q.witnesses {
		values := q.machine.Intermediates(row)
		for _, t := range q.site.Terms {
			value, isKnown := values[q.nodes[t]]
			if !isKnown {
				value = math.NaN()
			}
			q.exact[t] = append(q.exact[t], t.Format.Round(value))
		}
	}
	q.inputs = q.columnsOf(q.witnesses)
	q.mended = q.compute(q.Formula, len(q.witnesses), q.inputs, func(t *lift.Term, column []float64) []float64 {
		if q.isCulprit[t] = t.Kind == lift.Operation && q.worst(column, q.exact[t]) > q.tolerance; q.isCulprit[t] {
			return q.exact[t]
		}
		return column
	})
	if !slices.ContainsFunc(q.Terms, func(t *lift.Term) bool { return q.isCulprit[t] }) {
		q.isCulprit[q.Root.Computed()] = true
	}
}

func (q *inquiry) worst(got, exact []float64) (bits float64) {
	for i := range got {
		bits = max(bits, q.Bits(got[i], exact[i]))
	}
	return bits
}

// matters reports whether a culprit's error reaches the result, when those beside it are mended.
func (q *inquiry) matters(culprit *lift.Term) bool {
	given, within := columns{}, lift.Order(culprit, nil)
	for t, column := range q.mended {
		if t.Kind == lift.Input || !slices.Contains(within, t) && !slices.Contains(lift.Order(t, nil), culprit) {
			given[t] = column
		}
	}
	return q.worst(q.compute(q.Formula, len(q.witnesses), given, nil)[q.Root], q.exact[q.Root]) > q.tolerance
}

// cutAt makes leaves of the constants too, since the source may give them names.
func (q *inquiry) cutAt(root *lift.Term, cuts []*lift.Term) *Formula {
	return newFormula(root, func(t *lift.Term) bool { return t.Kind <= lift.Constant || slices.Contains(cuts, t) })
}

// suffices reports whether a perfect repair of a formula would be accurate, given rounded leaves.
// A leaf that an operation computes is moved by one place, since today's data may be exact by luck.
func (q *inquiry) suffices(f *Formula, tolerance float64) bool {
	rows := f.rowsOf(q.mended, len(q.witnesses))
	for _, row := range rows {
		for i, leaf := range f.Leaves {
			if computed := leaf.Computed(); computed.Kind == lift.Operation && computed.Op != expr.Neg && row[i] != 0 {
				row[i] = leaf.Format.FromOrdinal(leaf.Format.Ordinal(row[i]) + int64(1-2*(i%2)))
			}
		}
	}
	truths := q.Truths(f, rows)
	for i, exact := range q.exact[f.Root] {
		if q.Bits(truths[i], exact) > tolerance {
			return false
		}
	}
	return true
}

// region returns the smallest formula that has to be rewritten. It may lie wholly in a helper, whose own site then shows the loss.
func (q *inquiry) region(culprit *lift.Term) (_ *Formula, isHelpers bool) {
	root := culprit.Outermost()
	if root != culprit {
		parameters := slices.DeleteFunc(lift.Order(root, nil), func(t *lift.Term) bool { return t.Kind != lift.Parameter || t.Within != root })
		if inside := q.cutAt(culprit, parameters); q.isIllConditioned || q.suffices(inside, max(q.tolerance, q.minBits-2)) {
			return inside, true
		}
	}
	root = q.widen(root)
	var cuts []*lift.Term
	region := q.cutAt(root, nil)
	for _, t := range slices.Backward(lift.Order(root, nil)) {
		if t == root || t.Within != nil || t.Kind <= lift.Constant || !slices.Contains(region.Terms, t) || slices.Contains(lift.Order(t, nil), culprit) {
			continue
		}
		// Whatever else has the same value must stay the same.
		equal := slices.DeleteFunc(slices.Clone(region.Terms), func(u *lift.Term) bool { return q.nodes[u] != q.nodes[t] || u.Within != nil })
		if smaller := q.cutAt(root, slices.Concat(cuts, equal)); q.isSeparable(t, smaller) && q.suffices(smaller, q.tolerance) {
			cuts, region = append(cuts, equal...), smaller
		}
	}
	region.Format = q.Format
	return region, false
}

// widen takes in what may become part of the repair: a divisor that a culprit has something in common with,
// as the 2a of the quadratic formula, a half, and a logarithm, which may make it an inverse hyperbolic function.
func (q *inquiry) widen(root *lift.Term) *lift.Term {
	isHalving := func(t *lift.Term) bool { return t.Number == 2 || t.Number == 0.5 }
	for root.Name == "" && root.NumUses == 1 {
		i := slices.IndexFunc(q.Terms, func(t *lift.Term) bool { return t.Within == nil && slices.Contains(t.Args, root) })
		if i < 0 || q.Terms[i].Place.Line != root.Place.Line {
			break
		}
		switch user := q.Terms[i]; {
		case user.Op == expr.Log, (user.Op == expr.Mul || user.Op == expr.Div) && slices.ContainsFunc(user.Args, isHalving):
		case user.Op == expr.Div && user.Args[0] == root && q.nodes[user.Args[1]].Uses&q.nodes[root].Uses != 0:
		default:
			return root
		}
		root = q.Terms[i]
	}
	return root
}

// isSeparable reports whether a term may as well be a variable of the rest: identities are unlikely to need its parts.
func (q *inquiry) isSeparable(t *lift.Term, rest *Formula) bool {
	computed := t.Computed()
	isSimple := computed.Kind == lift.Operation && !slices.ContainsFunc(computed.Args, func(arg *lift.Term) bool { return arg.Computed().Kind == lift.Operation })
	isSquare := computed.Op == expr.Mul && q.nodes[computed.Args[0]] == q.nodes[computed.Args[1]]
	if isSquare && t.Name == "" || (isSquare || computed.Op == expr.Exp) && q.isOutOfRange(rest.Root) {
		return false
	}
	// Two patches cannot nest, so a culprit in the same statement is repaired along with this one.
	if t.Name == "" && t.NumUses <= 1 && slices.ContainsFunc(lift.Order(t, nil), func(u *lift.Term) bool { return q.isCulprit[u] && u.Within == nil && u.Name == "" }) {
		return false
	}
	if t.Name != "" || t.NumUses > 1 || t.Kind == lift.Call {
		return true
	}
	isShared := slices.ContainsFunc(rest.Leaves, func(leaf *lift.Term) bool {
		return q.nodes[leaf] != q.nodes[t] && q.nodes[leaf].Uses&q.nodes[t].Uses != 0
	})
	isArgument := slices.ContainsFunc(rest.Terms, func(u *lift.Term) bool { return u.Op.IsLibrary() && slices.Contains(u.Args, t) })
	return !isShared && (isArgument || !isSimple) && computed.Op != expr.Neg
}

// escape returns the first operation under a term that overflows or underflows at a witness, or nil.
func (q *inquiry) escape(root *lift.Term, witness int) *lift.Term {
	for _, t := range lift.Order(root, nil) {
		if t.Kind != lift.Operation && t.Kind != lift.Narrowing || t == root {
			continue
		}
		value := math.Abs(q.exact[t][witness])
		isNonzero := value != 0 || (t.Op == expr.Mul || t.Op == expr.Div || t.Op == expr.Exp || t.Op == expr.Pow) &&
			!slices.ContainsFunc(t.Args, func(arg *lift.Term) bool { return q.exact[arg][witness] == 0 })
		if math.IsInf(value, 0) || value < t.Format.MinNormal() && isNonzero {
			return t
		}
	}
	return nil
}

func (q *inquiry) isOutOfRange(root *lift.Term) bool {
	for witness := range q.witnesses {
		if q.escape(root, witness) != nil {
			return true
		}
	}
	return false
}
