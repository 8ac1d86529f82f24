package ptx

import (
	"math/bits"
	"strconv"
	"strings"
)

// maxVariableSize is far more than a device has, and keeps sizes from overflowing.
const maxVariableSize = 1 << 36

type parser struct {
	scanner
	program program
	scope   *scope
}

func parse(file source) *program {
	p := &parser{scanner: scanner{source: file}, scope: &scope{}}
	p.program.files = map[int64]string{}
	p.next()
	p.header()
	for p.token.kind != endOfText {
		p.topLevel()
	}
	return &p.program
}

func (p *parser) header() {
	p.expect(".version")
	version := p.take(number, "a version")
	majorText, _, _ := strings.Cut(version.text, ".")
	if major, _ := strconv.Atoi(majorText); major < oldestVersion || major > newestVersion {
		p.fail(version.offset, "PTX %s is not supported, only versions %d to %d", version.text, oldestVersion, newestVersion)
	}
	p.expect(".target")
	for more := true; more; more = p.accept(",") {
		p.take(identifier, "a target")
	}
	if at := p.token.offset; !p.accept(".address_size") || p.count() != 64 {
		p.refuse(at, "code without 64-bit addresses")
	}
}

func (p *parser) topLevel() {
	isExtern := p.accept(".extern")
	_ = isExtern || p.accept(".visible") || p.accept(".weak") || p.accept(".common")
	switch word := p.take(directive, "a directive"); word.text {
	case ".entry", ".func":
		p.function(word.text == ".entry")
	case globalSpace, constantSpace, sharedSpace:
		p.declarations(word.text, isExtern)
	case ".alias":
		alias := p.take(identifier, "a name")
		p.expect(",")
		p.program.aliases = append(p.program.aliases, [2]token{alias, p.take(identifier, "a function")})
		p.expect(";")
	default:
		p.annotation(word)
	}
}

// annotation reads a directive that may stand anywhere, and means nothing to the code.
func (p *parser) annotation(word token) {
	switch word.text {
	case ".file":
		index, name := p.count(), p.take(quoted, "a file name").text
		if p.token.kind == quoted { // clang gives the directory first
			name = strings.TrimSuffix(name, `"`) + "/" + p.next().text[1:]
		}
		path, err := strconv.Unquote(name)
		if err != nil {
			path = strings.Trim(name, `"`)
		}
		p.program.files[index] = path
		p.skipLine(word)
	case ".section":
		p.skipPast("}")
	case ".pragma":
		p.skipPast(";")
	default:
		p.refuse(word.offset, "the directive "+word.text)
	}
}

// count reads a size or an index.
func (p *parser) count() int64 {
	literal := p.number()
	if literal.kind != integer || literal.value < 0 || literal.value > maxVariableSize {
		p.fail(literal.offset, "expected a whole number up to %d", int64(maxVariableSize))
	}
	return literal.value
}

// declarations reads what follows a state space, up to the semicolon.
func (p *parser) declarations(space string, isExtern bool) {
	shared := p.declarationHead(space)
	shared.isExtern = isExtern
	for more := true; more; more = p.accept(",") {
		v := p.declarator(shared)
		if space != registerSpace && space != parameterSpace && space != localSpace {
			p.program.variables = append(p.program.variables, v)
		}
	}
	p.expect(";")
}

func (p *parser) declarationHead(space string) variable {
	v := variable{space: space, length: 1, scope: p.scope}
	for p.token.kind == directive {
		switch word := p.next(); word.text {
		case ".align":
			if v.align = p.count(); bits.OnesCount64(uint64(v.align)) != 1 || v.align > 1<<16 {
				p.fail(word.offset, "an alignment must be a power of two up to 65536")
			}
		case ".ptr": // what follows describes the memory that it points to
			_ = p.accept(globalSpace) || p.accept(constantSpace) || p.accept(sharedSpace) || p.accept(localSpace)
			if p.accept(".align") {
				p.count()
			}
		case ".attribute":
			p.skipPast(")")
		case ".v2", ".v4":
			v.isArray, v.length = true, int64(word.text[2]-'0')
		case ".texref", ".samplerref", ".surfref":
			p.refuse(word.offset, "a texture or surface ("+word.text+")")
		default:
			if v.typ = typeNamed(word.text); v.typ == noType {
				p.refuse(word.offset, "a variable with "+word.text)
			}
		}
	}
	if v.typ == noType || v.typ == pred && space != registerSpace {
		p.expected("a type for this state space")
	}
	v.align = max(v.align, v.size())
	return v
}

func (p *parser) declarator(v variable) *variable {
	v.name = p.take(identifier, "a name")
	names := &p.scope.variables
	if v.space == registerSpace && p.accept("<") {
		v.family, names = p.count(), &p.scope.families
		p.expect(">")
	}
	isUnsized := false
	for p.accept("[") {
		if v.isArray = true; p.token.text == "]" {
			isUnsized = true
		} else if length := p.count(); length > maxVariableSize/max(1, v.size()) {
			p.fail(v.name.offset, "%s is too large", v.name.text)
		} else {
			v.length *= length
		}
		p.expect("]")
	}
	if v.space == registerSpace && v.isArray {
		p.refuse(v.name.offset, "a vector register")
	}
	if (v.space == globalSpace || v.space == constantSpace) && p.accept("=") {
		p.initializer(&v)
	}
	if isUnsized {
		v.length = int64(len(v.initializer))
	} else if int64(len(v.initializer)) > v.length {
		p.fail(v.name.offset, "%s has more values than elements", v.name.text)
	}
	if earlier := (*names)[v.name.text]; earlier != nil && !earlier.isExtern && v.name.text != "_" {
		p.fail(v.name.offset, "%s is declared twice", v.name.text)
	}
	if *names == nil {
		*names = map[string]*variable{}
	}
	(*names)[v.name.text] = &v
	return &v
}

// initializer flattens nested braces, which is right only if they leave nothing out.
func (p *parser) initializer(v *variable) {
	isNested := false
	for depth := 0; ; p.expect(",") {
		for ; p.accept("{"); depth++ {
			isNested = isNested || depth > 0
		}
		isGeneric := p.accept("generic")
		if isGeneric {
			p.expect("(")
		}
		value := p.term()
		if isGeneric {
			p.expect(")")
			value.value += p.displacement()
		}
		if p.token.text == "(" {
			p.refuse(value.offset, "an initializer that holds part of an address")
		}
		v.initializer = append(v.initializer, value)
		for depth > 0 && p.accept("}") {
			depth--
		}
		if depth == 0 {
			break
		}
	}
	if isNested && int64(len(v.initializer)) != v.length {
		p.refuse(v.name.offset, "a nested initializer that leaves elements out")
	}
}

func (p *parser) function(isKernel bool) {
	f := &function{isKernel: isKernel}
	p.scope = &scope{parent: p.scope}
	if p.accept(".attribute") {
		p.skipPast(")")
		p.accept(")")
	}
	if !isKernel {
		f.results = p.parameters()
	}
	f.name = p.take(identifier, "a function's name")
	f.parameters = p.parameters()
	for p.token.kind == directive {
		p.functionAttribute(p.next())
	}
	if !p.accept(";") {
		f.body = p.body()
	}
	p.scope = p.scope.parent
	p.program.functions = append(p.program.functions, f)
}

func (p *parser) parameters() (parameters []*variable) {
	if !p.accept("(") {
		return nil
	}
	p.list(")", func() {
		if p.token.text != parameterSpace && p.token.text != registerSpace {
			p.expected("a parameter")
		}
		parameters = append(parameters, p.declarator(p.declarationHead(p.next().text)))
	})
	return parameters
}

func (p *parser) functionAttribute(word token) {
	switch word.text {
	case ".maxntid", ".reqntid", ".maxnreg", ".minnctapersm", ".maxnctapersm", ".abi_preserve", ".abi_preserve_control":
		for more := true; more; more = p.accept(",") {
			p.count()
		}
	case ".noreturn":
	case ".explicitcluster", ".reqnctapercluster", ".maxclusterrank":
		p.refuse(word.offset, "a cluster of blocks ("+word.text+")")
	default:
		p.annotation(word)
	}
}
