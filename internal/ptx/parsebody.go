package ptx

import (
	"math"
	"strconv"
	"strings"
)

// maxScopeDepth keeps the search for a name short. Compilers nest two or three deep.
const maxScopeDepth = 100

func (p *parser) body() []*instruction {
	body := []*instruction{}
	var place location
	p.expect("{")
	for depth := 0; ; {
		switch {
		case p.accept("{"):
			if depth++; depth > maxScopeDepth {
				p.fail(p.token.offset, "braces are nested too deeply")
			}
			p.scope = &scope{parent: p.scope}
		case p.accept("}"):
			if depth == 0 {
				return body
			}
			depth, p.scope = depth-1, p.scope.parent
		case p.accept(";"):
		case p.token.kind == directive:
			p.bodyDirective(&place)
		default:
			body = append(body, p.statement(place))
		}
	}
}

func (p *parser) bodyDirective(place *location) {
	switch word := p.next(); word.text {
	case registerSpace, parameterSpace, localSpace, sharedSpace, constantSpace, globalSpace:
		p.declarations(word.text, false)
	case ".loc":
		*place = location{p.count(), int32(p.count()), int32(p.count())}
		p.skipLine(word)
	default:
		p.annotation(word)
	}
}

func (p *parser) statement(place location) *instruction {
	in := &instruction{scope: p.scope, location: place}
	if p.accept("@") {
		guard := p.term()
		in.guard = &guard
	}
	in.name = p.take(identifier, "an instruction")
	if in.guard == nil && p.accept(":") {
		p.label(in)
		return in
	}
	end := in.name.offset + len(in.name.text)
	for p.token.kind == directive {
		suffix := p.next()
		end = suffix.offset + len(suffix.text)
		if t := typeNamed(suffix.text); t != noType {
			in.types = append(in.types, t)
		} else {
			in.modifiers = append(in.modifiers, suffix)
		}
	}
	in.spelling = p.text[in.name.offset:end]
	// Other instructions have operands of other shapes, which must not hide their names.
	if instructions[in.name.text] == nil {
		p.refuse(in.name.offset, describeUnsupported(in))
	}
	p.list(";", func() { in.operands = append(in.operands, p.operand()) })
	return in
}

func (p *parser) label(label *instruction) {
	if p.scope.labels[label.name.text] != nil {
		p.fail(label.name.offset, "the label %s is defined twice", label.name.text)
	}
	if p.scope.labels == nil {
		p.scope.labels = map[string]*instruction{}
	}
	label.isLabel, p.scope.labels[label.name.text] = true, label
	switch {
	case p.accept(".branchtargets"):
		p.list(";", func() { label.operands = append(label.operands, p.term()) })
	case p.accept(".callprototype"), p.accept(".calltargets"): // a call's arguments say the same
		p.skipPast(";")
	}
}

func (p *parser) operand() operand {
	result := operand{kind: group, offset: p.token.offset}
	addPart := func() { result.parts = append(result.parts, p.term()) }
	switch {
	case p.accept("{"):
		p.list("}", addPart)
	case p.accept("("):
		p.list(")", addPart)
	case p.accept("["):
		if result = p.term(); result.kind > integer || result.negated {
			p.fail(result.offset, "expected an address")
		}
		result.kind = bracketed
		p.expect("]")
	default:
		first := p.term()
		if !p.accept("|") {
			return first
		}
		result.kind, result.parts = pair, []operand{first, p.term()}
	}
	return result
}

// term reads a number, or a name with its component and displacement.
func (p *parser) term() operand {
	negated := p.accept("!")
	if !negated && p.token.kind != identifier {
		return p.number()
	}
	name := p.take(identifier, "a name")
	result := operand{kind: named, negated: negated, name: name.text, offset: name.offset}
	if p.token.kind == directive && p.token.offset == name.offset+len(name.text) {
		result.name += p.next().text
	}
	result.value = p.displacement()
	return result
}

func (p *parser) displacement() int64 {
	if !p.accept("+") && p.token.text != "-" {
		return 0
	}
	literal := p.number()
	if literal.kind != integer {
		p.fail(literal.offset, "expected a whole number")
	}
	return literal.value
}

func (p *parser) number() operand {
	result := operand{offset: p.token.offset}
	isNegative := p.accept("-")
	text := strings.ToLower(p.take(number, "a number").text)
	var bits uint64
	var err error
	switch {
	case strings.HasPrefix(text, "0f"):
		result.kind = single
		bits, err = strconv.ParseUint(text[2:], 16, 32)
	case strings.HasPrefix(text, "0d"):
		result.kind = double
		bits, err = strconv.ParseUint(text[2:], 16, 64)
	case !strings.HasPrefix(text, "0x") && strings.ContainsAny(text, ".e"):
		var x float64
		x, err = strconv.ParseFloat(text, 64)
		result.kind, bits = double, math.Float64bits(x)
	default:
		result.kind = integer
		bits, err = strconv.ParseUint(strings.TrimSuffix(text, "u"), 0, 64)
	}
	if err != nil {
		p.fail(result.offset, "%s is not a valid number", text)
	}
	switch {
	case isNegative && result.kind == single:
		bits ^= 1 << 31
	case isNegative && result.kind == double:
		bits ^= 1 << 63
	case isNegative:
		bits = -bits
	}
	result.value = int64(bits)
	return result
}
