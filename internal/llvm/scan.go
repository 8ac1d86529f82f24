package llvm

import "strings"

// scan finds the top-level statements and enters the names that they define.
// It matches brackets and looks no deeper.
func (p *parser) scan() {
	p.brokenOff = !p.attempt(0, func() {
		if p.token == tokenEnd {
			p.checkLineBreaks(0)
			panic(&problem{offset: 0, message: "the file holds no LLVM module", hint: "it is empty, or has only comments"})
		}
		if strings.HasPrefix(p.source, "BC\xc0\xde") {
			panic(&problem{offset: 0, message: "this is LLVM bitcode, not text", hint: "give the file the extension .bc"})
		}
		last := 0
		for p.token != tokenEnd {
			last = p.start
			p.scanStatement()
		}
		p.checkLineBreaks(last)
	})
	// Nodes are nearly always numbered without gaps, which proves them all defined.
	if p.nodeLimit > int64(len(p.nodes.entries)) {
		p.attempt(0, p.checkNodesDefined)
	}
}

func (p *parser) checkNodesDefined() {
	for p.token != tokenEnd {
		if p.token == tokenNode {
			p.nodeReference()
		} else {
			p.next()
		}
	}
}

// checkLineBreaks refuses a module that was joined into one line, so that its
// first comment swallows the rest. The last statement starts at offset.
func (p *parser) checkLineBreaks(offset int) {
	if strings.ContainsAny(strings.TrimSpace(p.source), "\r\n") {
		return
	}
	rest := lexer{source: p.source}
	for rest.seek(offset); rest.token != tokenEnd; rest.next() {
		offset = rest.end
	}
	comment := strings.TrimSpace(p.source[offset:])
	if _, swallowed, _ := strings.Cut(comment, " define "); !strings.Contains(swallowed, "{") && !strings.Contains(comment, " target triple = ") {
		return
	}
	extent := "the whole file"
	if offset > 0 {
		extent = "the rest of the file"
	}
	panic(&problem{
		offset:  offset + strings.IndexByte(p.source[offset:], ';'),
		message: extent + " is one comment, because its line breaks were lost",
		hint:    "a ';' hides everything up to the end of its line; get the file again with its line breaks",
	})
}

func (p *parser) atStatement() bool {
	switch p.token {
	case tokenEnd:
		return true
	case tokenLocal, tokenGlobal, tokenComdat, tokenNode, tokenMetadataName, tokenSummary:
		return p.peek() == '='
	case tokenWord:
		switch p.text {
		case "define", "declare", "attributes", "source_filename", "module", "uselistorder", "uselistorder_bb":
			return true
		case "target":
			return p.peek() != '('
		}
	}
	return false
}

// endStatement checks that nothing is left of a top-level statement.
func (p *parser) endStatement() {
	if !p.atStatement() {
		p.expected("the next definition or declaration")
	}
}

func (p *parser) scanStatement() {
	if !p.atStatement() {
		p.expected("a definition or declaration")
	}
	start := p.start
	switch {
	case p.token == tokenLocal:
		p.definedOnce(p.types.add(&p.lexer, namedType{offset: start}))
	case p.token == tokenGlobal:
		p.definedOnce(p.globals.add(&p.lexer, global{name: p.text, unnamed: p.number != notNumber, start: start}))
	case p.token == tokenNode:
		p.scanNode()
		return
	case p.atWord("define") || p.atWord("declare"):
		p.scanFunction()
		return
	case p.atWord("attributes"):
		if p.next(); p.token != tokenGroup {
			p.expected("a group's number, such as #0")
		}
		p.definedOnce(p.groups.add(&p.lexer, attributeGroup{offset: p.end}))
	case p.token == tokenComdat:
		p.definedOnce(p.comdats.add(&p.lexer, struct{}{}))
		fallthrough
	default:
		p.statements = append(p.statements, start)
	}
	p.next()
	p.skipStatement()
}

func (p *parser) definedOnce(isNew bool) {
	if !isNew {
		p.report(problemAt(p.start, "%s is defined twice", p.spelling(p.start)))
	}
}

func (p *parser) skipStatement() {
	for !p.atStatement() {
		p.skipToken()
	}
}

// skipToken moves past a token or a whole group. What breaks off the scan is
// reported at the end of the file, so that the statement's own error wins.
func (p *parser) skipToken() {
	switch opener := p.token; {
	case opener == tokenInvalid:
		p.expected("LLVM IR")
	case opener.closer() == 0:
		p.next()
	case !p.skipGroup():
		p.expected("'" + string(rune(opener.closer())) + "'")
	}
}

func (p *parser) scanNode() {
	p.definedOnce(p.nodes.add(&p.lexer, p.start))
	p.nodeLimit = max(p.nodeLimit, p.number+1)
	p.next()
	p.next()
	p.acceptWord("distinct")
	p.skipInlineNode()
}

func (p *parser) scanFunction() {
	g := global{start: p.start, isFunction: true}
	for p.next(); p.token != tokenGlobal; p.skipToken() {
		if p.atStatement() {
			p.expected("the function's name")
		}
	}
	g.name, g.unnamed = p.text, p.number != notNumber
	isNew := p.globals.add(&p.lexer, g)
	p.definedOnce(isNew)
	p.next()
	if isNew {
		entry := &p.globals.entries[len(p.globals.entries)-1]
		entry.end = len(p.source)
		p.skipStatement()
		entry.end = p.start
	}
	p.skipStatement()
}

// moduleStatement reads a statement about the module as a whole.
func (p *parser) moduleStatement() {
	switch {
	case p.token == tokenComdat:
		p.comdatDefinition()
	case p.token == tokenMetadataName:
		p.namedMetadata()
	case p.acceptWord("source_filename"):
		p.expect('=')
		p.module.SourceFile = p.string()
	case p.acceptWord("target"):
		p.target()
	case p.acceptWord("module"):
		p.expectWord("asm")
		p.moduleAssembly()
	default:
		// Summaries and use-list orders mean nothing to a program.
		return
	}
	p.endStatement()
}

func (p *parser) comdatDefinition() {
	p.next()
	p.expect('=')
	p.expectWord("comdat")
	at := p.start
	if kind := p.take(tokenWord, "a kind of comdat"); kind != "any" {
		p.refuseAt(at, "a comdat of kind %s", shorten(kind))
	}
}

func (p *parser) target() {
	isTriple := p.acceptWord("triple")
	if !isTriple {
		p.expectWord("datalayout")
	}
	p.expect('=')
	at := p.start
	switch text := p.string(); {
	case text == "" || p.outlining:
	case isTriple && p.options.Device && strings.HasPrefix(text, "nvptx64"):
	case isTriple:
		if !strings.HasPrefix(text, "x86_64") || !strings.Contains(text, "-linux") || strings.HasSuffix(text, "x32") {
			panic(&problem{offset: at, message: "the target " + shorten(text) + " is not supported", hint: "whet compiles for x86_64 Linux"})
		}
	default:
		p.dataLayout(text, at)
	}
}

func (p *parser) dataLayout(layout string, offset int) {
	p.alignOfI128 = 8
	for part := range strings.SplitSeq(layout, "-") {
		if strings.HasPrefix(part, "i128:128") {
			p.alignOfI128 = 16
		}
		if part == "E" || strings.HasPrefix(part, "p:") && !strings.HasPrefix(part, "p:64") {
			// The triple, which usually follows, gives the clearer message.
			p.report(problemAt(max(offset, p.tripleOffset()), "the data layout %s is not x86-64's", shorten(part)))
			return
		}
	}
}

// tripleOffset returns where the target triple's statement ends, or 0.
func (p *parser) tripleOffset() int {
	at := lexer{source: p.source}
	for _, offset := range p.statements {
		at.seek(offset)
		if at.next(); at.token == tokenWord && at.text == "triple" {
			at.next()
			at.next()
			return at.end
		}
	}
	return 0
}

// moduleAssembly accepts only lines that add nothing to the object.
func (p *parser) moduleAssembly() {
	at := p.start
	for line := range strings.Lines(p.string()) {
		line = strings.TrimSpace(line)
		if name, isGlobal := strings.CutPrefix(line, ".globl "); isGlobal && name == iostreamMarker {
			continue
		}
		if line != "" && line[0] != '#' && !strings.HasPrefix(line, "//") {
			p.refuseAt(at, "module-level assembly (%s)", shorten(line))
		}
	}
}

// iostreamMarker is a name that libstdc++'s <iostream> mentions, to draw the
// streams' initializer into a static link.
const iostreamMarker = "_ZSt21ios_base_library_initv"
