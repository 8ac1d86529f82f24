package irtext

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

func (p *printer) function(f *ir.Func) {
	var blocks []*ir.Block
	if !f.IsDeclaration() {
		blocks = blockOrder(f)
		p.assignNames(f, blocks)
		p.printf("\n")
	}
	p.printf("func %s", symbolName(f.Symbol))
	p.params(f.Sig.Params, f.Sig.Variadic, func(i int) string {
		if f.IsDeclaration() {
			return f.Sig.Params[i].Type.String()
		}
		return p.definition(f.Params[i])
	})
	p.results(f.Sig.Results)
	p.bits(uint32(f.Attrs), attrWords)
	p.symbol(f.Symbol)
	p.wordIf(f.Personality != nil, "personality "+symbolName(f.Personality))
	p.subprogram(f.Subprogram)
	if f.IsDeclaration() {
		p.printf("\n")
		return
	}
	p.printf(" {\n")
	for _, b := range blocks {
		p.printf("%s:", p.blockNames[b.ID])
		p.bits(uint32(b.Hints), hintWords)
		p.printf("\n")
		for v := range b.Values() {
			p.instruction(v)
		}
	}
	p.positionTable(f)
	p.printf("}\n\n")
}

// blockOrder includes unreachable blocks, so that broken IR can be looked at.
func blockOrder(f *ir.Func) []*ir.Block {
	blocks := slices.Clone(analysis.Loops(f).Order)
	for _, b := range f.Blocks {
		if !analysis.Dominators(f).Contains(b) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// namer hands out distinct names: the user's where it can, else numbers.
type namer struct {
	prefix  string
	showIDs bool
	taken   map[string]bool
	next    int
}

func (n *namer) name(wanted string, id int) string {
	name := wanted
	for name == "" || n.taken[name] {
		number := n.next
		if n.showIDs && name == wanted {
			number = id
		} else {
			n.next++
		}
		name = n.prefix + strconv.Itoa(number)
		if wanted != "" {
			name = wanted + "." + strconv.Itoa(number)
		}
	}
	n.taken[name] = true
	return quoteName(name)
}

func (p *printer) assignNames(f *ir.Func, blocks []*ir.Block) {
	p.valueNames, p.blockNames = make([]string, f.NumValues()), make([]string, f.NumBlocks())
	p.blockRank = make([]int, f.NumBlocks())
	p.positions, p.positionNumbers = nil, make([]int, len(f.Positions))
	values := namer{showIDs: p.showIDs, taken: map[string]bool{}}
	labels := namer{prefix: "b", showIDs: p.showIDs, taken: map[string]bool{}}
	nameValue := func(v *ir.Value) { p.valueNames[v.ID] = "%" + values.name(f.ValueName(v), int(v.ID)) }
	for _, v := range f.Params {
		nameValue(v)
	}
	for rank, b := range blocks {
		p.blockNames[b.ID], p.blockRank[b.ID] = labels.name(b.Name, int(b.ID)), rank
		for v := range b.Values() {
			if v.Type != ir.Void {
				nameValue(v)
			}
		}
	}
}

func (p *printer) definition(v *ir.Value) string { return p.valueNames[v.ID] + ": " + v.Type.String() }

func (p *printer) params(params []ir.Param, variadic bool, text func(int) string) {
	p.printf("(")
	separator := ""
	for i, param := range params {
		p.printf("%s%s", separator, text(i))
		p.bits(uint32(param.Attrs), paramWords)
		p.number("size", param.Size)
		p.number("align", param.Align)
		separator = ", "
	}
	if variadic {
		p.printf("%s...", separator)
	}
	p.printf(")")
}

func (p *printer) results(results []ir.Param) {
	switch {
	case len(results) == 1 && results[0] == ir.Param{Type: results[0].Type}:
		p.printf(" -> %s", results[0].Type)
	case len(results) > 0:
		p.printf(" -> ")
		p.params(results, false, func(i int) string { return results[i].Type.String() })
	}
}

func (p *printer) instruction(v *ir.Value) {
	p.printf("  ")
	if v.Type != ir.Void {
		p.printf("%s = ", p.definition(v))
	}
	p.printf("%s", v.Op)
	p.bits(uint32(v.Flags), flagWords)
	p.wordIf(true, orderWords[v.Order])
	p.operands(v)
	p.wordIf(v.Align() > 1, fmt.Sprint("align ", v.Align()))
	if v.Tag != nil {
		p.printf(" tag !%d", p.accessType(v.Tag.Access))
		if v.Tag.Base != v.Tag.Access || v.Tag.Offset != 0 {
			p.printf(" in !%d %d", p.accessType(v.Tag.Base), v.Tag.Offset)
		}
	}
	p.position(v.Pos)
	p.printf("\n")
}

// hasNumber reports whether an operation's Aux is printed as a plain number.
func hasNumber(op ir.Op) bool {
	return op == ir.OpAlloca || op == ir.OpResult || op == ir.OpPrefetch || op == ir.OpFrameAddress || op == ir.OpReturnAddress
}

func (p *printer) operands(v *ir.Value) {
	var items []string
	switch {
	case v.Op.IsCall():
		p.call(v)
	case v.Op == ir.OpPhi:
		items = p.phiInputs(v)
	default:
		for _, arg := range v.Args() {
			items = append(items, p.operand(arg, v.Type))
		}
	}
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp:
		p.printf(" %s", v.Cond().Name(v.Op))
	case ir.OpReduce, ir.OpAtomicRMW:
		p.printf(" %s", subOpName(v.SubOp()))
	case ir.OpBranch:
		p.wordIf(v.Aux == ir.Likely, "likely")
		p.wordIf(v.Aux == ir.Unlikely, "unlikely")
	case ir.OpThreadAddr:
		items = append(items, symbolName(v.Symbol()))
	case ir.OpShuffle:
		items = append(items, fmt.Sprint(v.ShuffleMask()))
	}
	if hasNumber(v.Op) {
		items = append(items, fmt.Sprint(v.Aux))
	}
	if v.Op.IsTerminator() {
		for i, e := range v.Block.Succs {
			label := p.blockNames[e.Block.ID]
			if v.Op == ir.OpSwitch && i > 0 {
				label = fmt.Sprintf("%d: %s", v.Cases()[i-1], label)
			}
			items = append(items, label)
		}
	}
	p.wordIf(true, strings.Join(items, ", "))
}

func subOpName(op ir.Op) string {
	if op == ir.OpInvalid {
		return "swap"
	}
	return op.String()
}

// phiInputs lists inputs in the order of the text, which parsing preserves.
func (p *printer) phiInputs(phi *ir.Value) []string {
	preds := slices.SortedFunc(slices.Values(phi.Block.Preds), func(a, b ir.Edge) int {
		return cmp.Or(cmp.Compare(p.blockRank[a.Block.ID], p.blockRank[b.Block.ID]), cmp.Compare(a.Index, b.Index))
	})
	var items []string
	for _, e := range preds {
		if i := e.Block.Succs[e.Index].Index; i < phi.NumArgs() {
			items = append(items, p.blockNames[e.Block.ID]+": "+p.operand(phi.Arg(i), phi.Type))
		}
	}
	return items
}

func (p *printer) call(v *ir.Value) {
	call, first := v.Call(), v.FirstCallArg()
	switch v.Op {
	case ir.OpIntrinsic:
		p.printf(" %q", call.Name)
	case ir.OpAsm:
		p.printf(" %q %q", call.Name, call.Constraints)
	default:
		p.printf(" %s", p.operand(v.Arg(0), ir.Void))
	}
	p.params(call.Sig.Params, call.Sig.Variadic, func(i int) string { return p.operand(v.Arg(first+i), ir.Void) })
	if len(call.Sig.Results) != 1 || call.Sig.Results[0] != (ir.Param{Type: v.Type}) {
		p.results(call.Sig.Results)
	}
	p.bits(uint32(call.Attrs), attrWords)
	p.wordIf(len(call.Elements) > 0, fmt.Sprint("elements ", call.Elements))
	for _, clause := range call.Clauses {
		p.printf(" %s", clauseWords[clause.Kind])
		for _, typeInfo := range clause.Types {
			p.printf(" %s", symbolName(typeInfo))
		}
	}
	p.wordIf(v.Op == ir.OpInvoke, "to")
}

// operand leaves out the type of a constant that has the implied one.
func (p *printer) operand(v *ir.Value, implied ir.Type) string {
	switch {
	case v.Op == ir.OpAddr:
		return offsetName(v.Symbol(), v.Aux)
	case v.IsConstant() && v.Type == implied:
		return literal(v)
	case v.IsConstant():
		return v.Type.String() + " " + literal(v)
	case int(v.ID) >= len(p.valueNames) || p.valueNames[v.ID] == "":
		return fmt.Sprintf("%%missing.%d", v.ID)
	}
	return p.valueNames[v.ID]
}

func literal(v *ir.Value) string {
	switch v.Op {
	case ir.OpUndef:
		return "undef"
	case ir.OpConst:
		return laneLiteral(v.Type.Elem(), v.Aux)
	}
	bytes, size := v.Bytes(), int(v.Type.Elem().Size())
	if size > 8 {
		return fmt.Sprintf("bytes \"%x\"", bytes)
	}
	var lanes []string
	for ; bytes != ""; bytes = bytes[size:] {
		var n int64
		for i := range size {
			n |= int64(bytes[i]) << (8 * i)
		}
		lanes = append(lanes, laneLiteral(v.Type.Elem(), ir.SignExtend(n, v.Type.ElemBits())))
	}
	return fmt.Sprint(lanes)
}

func laneLiteral(t ir.Type, n int64) string {
	x := math.NaN()
	switch {
	case t == ir.I1:
		return strconv.FormatBool(n != 0)
	case !t.IsFloat():
		return strconv.FormatInt(n, 10)
	case t == ir.F32:
		x = float64(math.Float32frombits(uint32(n)))
	case t == ir.F64:
		x = math.Float64frombits(uint64(n))
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Sprintf("%#x", ir.ZeroExtend(n, t.Bits()))
	}
	return strconv.FormatFloat(x, 'g', -1, t.Bits())
}

func (p *printer) position(pos ir.Pos) {
	if pos == 0 || int(pos) >= len(p.positionNumbers) {
		return
	}
	if p.positionNumbers[pos] == 0 {
		p.positions = append(p.positions, pos)
		p.positionNumbers[pos] = len(p.positions)
	}
	number := p.positionNumbers[pos]
	if p.showIDs {
		number = int(pos)
	}
	p.printf(" ^%d", number)
}

func (p *printer) positionTable(f *ir.Func) {
	for i := 0; i < len(p.positions); i++ {
		position := f.Positions[p.positions[i]]
		p.printf(" ")
		p.position(p.positions[i])
		p.printf(" = %q %d %d", position.File, position.Line, position.Column)
		if position.Subprogram != f.Subprogram {
			p.subprogram(position.Subprogram)
		}
		p.position(position.InlinedAt)
		p.printf("\n")
	}
}

func (p *printer) subprogram(s *ir.Subprogram) {
	if s != nil {
		p.printf(" source %q %q %q %d", s.Name, s.LinkageName, s.File, s.Line)
	}
}
