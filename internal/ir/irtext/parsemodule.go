package irtext

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

// Parse reads and verifies a module. Its error is a *diag.Error.
func Parse(file, source string) (m *ir.Module, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			failure, ok := cause.(*diag.Error)
			if !ok {
				panic(cause)
			}
			m, err = nil, failure
		}
	}()
	p := parser{
		scanner:     scanner{file: file, source: diag.TrimBOM(source)},
		module:      ir.NewModule(file),
		accessTypes: map[string]*ir.AccessType{},
		tags:        map[ir.AccessTag]*ir.AccessTag{},
		subprograms: map[ir.Subprogram]*ir.Subprogram{},
	}
	p.next()
	p.skipBlankLines()
	p.declareNames()
	for p.token != "" {
		p.definition()
		p.endLine()
	}
	for _, body := range p.bodies {
		body.verify()
	}
	return p.module, nil
}

type parser struct {
	scanner
	module      *ir.Module
	accessTypes map[string]*ir.AccessType
	tags        map[ir.AccessTag]*ir.AccessTag
	subprograms map[ir.Subprogram]*ir.Subprogram
	bodies      []*bodyParser
}

// declareNames looks ahead for everything that may be used before its line.
func (p *parser) declareNames() {
	for ahead := p.scanner; ahead.token != ""; ahead.skipBlankLines() {
		switch keyword, offset := ahead.next(), ahead.offset; {
		case ahead.at("@") && (keyword == "func" || keyword == "data" || keyword == "alias"):
			name := ahead.name("@", "a symbol")
			if p.module.Lookup(name) != nil {
				p.failAt(offset, "@%s is defined twice", name)
			}
			p.module.NewSymbol(name)
		case ahead.at("!") && keyword == "type":
			p.accessTypes[ahead.next()] = &ir.AccessType{}
		}
		for ahead.token != "" && ahead.token != "\n" {
			ahead.next()
		}
	}
}

func (p *parser) definition() {
	switch m := p.module; {
	case p.accept("func"):
		p.function(p.symbol())
	case p.accept("data"):
		p.data(p.symbol())
	case p.accept("alias"):
		s := p.symbol()
		p.expect("=")
		s.Alias = &ir.Alias{Target: p.symbol(), Offset: p.symbolOffset(), Resolver: p.accept("resolver")}
		p.symbolDetails(s)
	case p.accept("constructor"):
		m.Constructors = append(m.Constructors, p.initializer())
	case p.accept("destructor"):
		m.Destructors = append(m.Destructors, p.initializer())
	case p.accept("typeinfo"):
		m.TypeInfos = append(m.TypeInfos, p.symbolOrNull())
	case p.accept("type"):
		p.accessTypeDefinition()
	default:
		p.expected("func, data, alias, constructor, destructor, typeinfo or type")
	}
}

func (p *parser) symbol() *ir.Symbol {
	offset := p.offset
	name := p.name("@", "a symbol")
	s := p.module.Lookup(name)
	if s == nil {
		p.failAt(offset, "@%s is not declared", name)
	}
	return s
}

func (p *parser) symbolOrNull() *ir.Symbol {
	if p.accept("null") {
		return nil
	}
	return p.symbol()
}

func (p *parser) symbolOffset() int64 {
	if p.at("+") || p.at("-") && !p.at("->") {
		return p.integer()
	}
	return 0
}

func (p *parser) symbolDetails(s *ir.Symbol) {
	s.Linkage = ir.Linkage(p.choice(linkageWords))
	s.Visibility = ir.Visibility(p.choice(visibilityWords))
	s.DSOLocal = p.accept("local")
	s.ThreadLocal = p.accept("threadlocal")
	s.UnnamedAddr = p.accept("unnamed")
	s.Retained = p.accept("retained")
	if p.accept("section") {
		s.Section = p.text()
	}
	if p.accept("comdat") {
		s.Comdat = p.text()
	}
	s.Align = p.alignment()
}

func (p *parser) data(s *ir.Symbol) {
	offset := p.offset
	p.expect("size")
	data := &ir.Data{Size: p.count(maxSize), Constant: p.accept("constant"), Unescaped: p.accept("unescaped")}
	s.Data = data
	p.symbolDetails(s)
	if data.Defined = p.accept("="); !data.Defined {
		return
	}
	data.Bytes = []byte(p.text())
	var end int64
	for p.accept(",") {
		r := ir.Reloc{Offset: p.count(data.Size), Size: 8}
		p.expect(":")
		r.Target, r.Addend = p.symbol(), p.symbolOffset()
		if p.accept("minus") {
			r.Minus = p.symbol()
		}
		if p.accept("size") {
			r.Size = uint8(p.count(8))
		}
		if r.Offset < end || r.Size != 4 && r.Size != 8 {
			p.failAt(offset, "addresses must take 4 or 8 bytes, in order, and not overlap")
		}
		data.Relocs, end = append(data.Relocs, r), r.Offset+int64(r.Size)
	}
	if max(end, int64(len(data.Bytes))) > data.Size {
		p.failAt(offset, "the contents are larger than the size")
	}
}

func (p *parser) initializer() ir.Initializer {
	entry := ir.Initializer{Priority: int(p.count(math.MaxUint16)), Func: p.symbol()}
	if p.at("@") {
		entry.Key = p.symbol()
	}
	return entry
}

func (p *parser) accessType() *ir.AccessType {
	t := p.accessTypes[p.token]
	if t == nil {
		p.expected("an access type that is defined")
	}
	p.next()
	return t
}

func (p *parser) accessTypeDefinition() {
	offset := p.offset
	t := p.accessType()
	t.Name = p.text()
	for p.accept(",") {
		field := ir.AccessField{Offset: p.count(maxSize)}
		p.expect(":")
		field.Type = p.accessType()
		if reaches(field.Type, t) {
			p.failAt(offset, "this access type contains itself")
		}
		t.Fields = append(t.Fields, field)
	}
}

func reaches(from, to *ir.AccessType) bool {
	seen := []*ir.AccessType{from}
	for i := 0; i < len(seen); i++ {
		for _, field := range seen[i].Fields {
			if !slices.Contains(seen, field.Type) {
				seen = append(seen, field.Type)
			}
		}
	}
	return slices.Contains(seen, to)
}

func (p *parser) tag() *ir.AccessTag {
	if !p.accept("tag") {
		return nil
	}
	tag := ir.AccessTag{Access: p.accessType()}
	tag.Base = tag.Access
	if p.accept("in") {
		tag.Base, tag.Offset = p.accessType(), p.count(maxSize)
	}
	return unique(p.tags, tag)
}

func unique[T comparable](table map[T]*T, value T) *T {
	if table[value] == nil {
		table[value] = &value
	}
	return table[value]
}

func (p *parser) subprogram(otherwise *ir.Subprogram) *ir.Subprogram {
	if !p.accept("source") {
		return otherwise
	}
	return unique(p.subprograms, ir.Subprogram{Name: p.text(), LinkageName: p.text(), File: p.text(), Line: int32(p.count(math.MaxInt32))})
}

// params reads a list in parentheses; item reads the start of each and gives its type.
func (p *parser) params(item func() ir.Type) (params []ir.Param, variadic bool) {
	p.expect("(")
	for more := p.token != ")"; more; more = p.accept(",") {
		if variadic = p.accept("..."); variadic {
			break
		}
		param := ir.Param{Type: item(), Attrs: ir.ParamAttrs(p.bits(paramWords))}
		if p.accept("size") {
			param.Size = p.count(maxSize)
		}
		param.Align = p.alignment()
		params = append(params, param)
	}
	p.expect(")")
	return params, variadic
}

func (p *parser) results() []ir.Param {
	if !p.accept("->") {
		return nil
	}
	if p.token != "(" {
		return []ir.Param{{Type: p.valueType()}}
	}
	results, _ := p.params(p.valueType)
	return results
}

func (p *parser) function(s *ir.Symbol) {
	var names []string
	sig := &ir.Signature{}
	sig.Params, sig.Variadic = p.params(func() ir.Type {
		name := ""
		if p.at("%") {
			name = p.name("%", "a parameter")
			p.expect(":")
		}
		names = append(names, name)
		return p.valueType()
	})
	sig.Results = p.results()
	f := p.module.NewFunc(s, sig)
	f.Attrs = ir.Attrs(p.bits(attrWords))
	p.symbolDetails(s)
	if p.accept("personality") {
		f.Personality = p.symbol()
	}
	f.Subprogram = p.subprogram(nil)
	if p.accept("{") {
		p.bodies = append(p.bodies, p.body(f, names))
	}
}
