package irtext

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"

	"github.com/whet-compiler/whet/internal/ir"
)

func (p *bodyParser) instruction(block *ir.Block) {
	offset, name, t := p.offset, "", ir.Void
	if p.at("%") {
		name = p.name("%", "a value")
		p.expect(":")
		t = p.resultType()
		p.expect("=")
	}
	op := p.op()
	flags, order := ir.Flags(p.bits(flagWords)), ir.Ordering(p.choice(orderWords))
	v := p.operation(ir.AtEnd(block), op, t)
	v.Type, v.Flags, v.Order = t, flags, order
	v.SetAlign(p.alignment())
	v.Tag, v.Pos = p.tag(), p.position()
	p.valueOffsets.Set(v.ID, offset)
	if name != "" {
		placeholder := p.values[name]
		placeholder.ReplaceUses(v)
		placeholder.AddArg(v)
		p.keepName(v, name)
	}
}

func (p *bodyParser) op() ir.Op {
	for op := ir.OpInvalid + 1; op < ir.NumOps; op++ {
		if !op.IsFloating() && p.accept(op.String()) {
			return op
		}
	}
	p.expected("an operation")
	return ir.OpInvalid
}

func (p *bodyParser) operation(b ir.Builder, op ir.Op, t ir.Type) *ir.Value {
	switch {
	case op.IsCall():
		return p.call(b, op, t)
	case hasNumber(op):
		var args []*ir.Value
		if op == ir.OpResult || op == ir.OpPrefetch {
			args = append(args, p.operandThenComma(ir.Void))
		}
		return b.EmitAux(op, t, p.count(maxSize), args...)
	}
	switch op {
	case ir.OpPhi:
		return p.phi(b, t)
	case ir.OpICmp, ir.OpFCmp:
		cond, ok := ir.CondByName(op, p.token)
		if !ok {
			p.expected("a condition")
		}
		p.next()
		return b.EmitAux(op, t, int64(cond), p.operands(t)...)
	case ir.OpReduce, ir.OpAtomicRMW:
		subOp := ir.OpInvalid
		if !p.accept(subOpName(subOp)) {
			subOp = p.op()
		}
		return b.EmitAux(op, t, int64(subOp), p.operands(t)...)
	case ir.OpThreadAddr:
		return b.ThreadAddr(p.symbol())
	case ir.OpShuffle:
		x, y := p.operandThenComma(t), p.operandThenComma(t)
		return b.Shuffle(x, y, list(p, func() int32 { return int32(max(-2, min(p.integer(), math.MaxInt32))) }))
	case ir.OpJump:
		return b.Jump(p.label())
	case ir.OpBranch:
		likelihood := []ir.Likelihood{0, ir.Likely, ir.Unlikely}[p.choice([]string{"", "likely", "unlikely"})]
		v := b.Branch(p.operandThenComma(ir.I1), p.labelThenComma(), p.label())
		v.Aux = likelihood
		return v
	case ir.OpSwitch:
		v := b.Switch(p.operandThenComma(ir.Void), p.label())
		for p.accept(",") {
			value := p.integer()
			p.expect(":")
			b.Block().AddCase(value, p.label())
		}
		return v
	}
	return b.Emit(op, t, p.operands(t)...)
}

func list[T any](p *bodyParser, item func() T) (items []T) {
	for p.expect("["); !p.accept("]"); {
		items = append(items, item())
	}
	return items
}

func (p *bodyParser) phi(b ir.Builder, t ir.Type) *ir.Value {
	pending := pendingPhi{phi: b.Emit(ir.OpPhi, t), inputs: map[*ir.Block][]*ir.Value{}}
	for more := true; more; more = p.accept(",") {
		from := p.label()
		p.expect(":")
		pending.inputs[from] = append(pending.inputs[from], p.operand(t))
		pending.count++
	}
	p.phis = append(p.phis, pending)
	return pending.phi
}

func (p *bodyParser) call(b ir.Builder, op ir.Op, t ir.Type) *ir.Value {
	call := &ir.Call{Sig: &ir.Signature{}}
	var args []*ir.Value
	switch op {
	case ir.OpIntrinsic:
		call.Name = p.text()
	case ir.OpAsm:
		call.Name, call.Constraints = p.text(), p.text()
	default:
		args = append(args, p.operand(ir.Void))
	}
	call.Sig.Params, call.Sig.Variadic = p.params(func() ir.Type {
		args = append(args, p.operand(ir.Void))
		return args[len(args)-1].Type
	})
	if call.Sig.Results = p.results(); call.Sig.Results == nil && t != ir.Void && t != ir.Tuple {
		call.Sig.Results = []ir.Param{{Type: t}}
	}
	call.Attrs = ir.Attrs(p.bits(attrWords))
	if p.accept("elements") {
		call.Elements = list(p, func() ir.Type {
			if p.accept("void") {
				return ir.Void
			}
			return p.valueType()
		})
	}
	if op != ir.OpInvoke {
		return b.Call(op, call, args...)
	}
	for !p.accept("to") {
		call.Clauses = append(call.Clauses, p.clause())
	}
	return b.Invoke(call, p.labelThenComma(), p.label(), args...)
}

func (p *bodyParser) clause() ir.Clause {
	kind := slices.Index(clauseWords, p.token)
	if kind < 0 {
		p.expected("cleanup, catch, filter or to")
	}
	p.next()
	clause := ir.Clause{Kind: ir.ClauseKind(kind)}
	if clause.Kind == ir.Catch {
		clause.Types = append(clause.Types, p.symbolOrNull())
	}
	for clause.Kind == ir.Filter && (p.at("@") || p.token == "null") {
		clause.Types = append(clause.Types, p.symbolOrNull())
	}
	return clause
}

func (p *bodyParser) labelThenComma() *ir.Block {
	block := p.label()
	p.expect(",")
	return block
}

func (p *bodyParser) operandThenComma(implied ir.Type) *ir.Value {
	v := p.operand(implied)
	p.expect(",")
	return v
}

func (p *bodyParser) operands(implied ir.Type) (args []*ir.Value) {
	for more := p.token != "\n" && !p.at("^"); more; more = p.accept(",") {
		args = append(args, p.operand(implied))
	}
	return args
}

func (p *bodyParser) operand(implied ir.Type) *ir.Value {
	offset := p.offset
	switch {
	case p.at("@"):
		return p.f.Addr(p.symbol(), p.symbolOffset())
	case p.at("%"):
		name := p.name("%", "a value")
		v := p.values[name]
		if v == nil {
			p.failAt(offset, "%%%s is not defined", name)
		}
		if v.NumArgs() == 0 {
			return v
		}
		return p.resolved(v)
	case typeNamed(p.token) != ir.Void:
		return p.constant(p.valueType())
	case implied == ir.Void || implied == ir.Tuple:
		p.expected("a value, or a constant with its type")
	}
	return p.constant(implied)
}

func (p *bodyParser) constant(t ir.Type) *ir.Value {
	switch offset := p.offset; {
	case p.accept("undef"):
		return p.f.Undef(t)
	case p.accept("bytes"):
		bytes, err := hex.DecodeString(p.text())
		if want := int(t.Elem().Size()) * max(1, t.Lanes()); err != nil || len(bytes) != want {
			p.failAt(offset, "a constant of type %s needs %d bytes in hexadecimal", t, want)
		}
		return p.f.ConstData(t, string(bytes))
	case t.IsFloat() && t.ElemBits() > 64:
		p.expected("bytes")
	case p.token == "[":
		lanes := list(p, func() int64 { return p.lane(t.Elem()) })
		if len(lanes) != t.Lanes() || !t.IsVector() {
			p.failAt(offset, "a constant of type %s has %d lanes", t, t.Lanes())
		}
		return p.f.ConstLanes(t, lanes)
	}
	return p.f.Const(t, p.lane(t.Elem()))
}

func (p *bodyParser) lane(t ir.Type) int64 {
	switch {
	case t == ir.I1 && p.accept("true"):
		return -1
	case t == ir.I1 && p.accept("false"):
		return 0
	case t != ir.F32 && t != ir.F64 || p.at("0x"):
		return p.integer()
	}
	x, err := strconv.ParseFloat(p.token, t.Bits())
	if err != nil {
		p.expected("a number")
	}
	p.next()
	return p.f.Float(t, x).Aux
}
