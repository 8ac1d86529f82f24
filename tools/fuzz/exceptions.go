package main

import (
	_ "embed"
	"fmt"
)

//go:embed harness/exceptions.h
var exceptionHeader string

// classNames are the harness's types. Each is made by make<T>(unsigned) and has value() and add(unsigned).
var classNames = []string{"Small", "Mixed", "Large", "Traced", "CopyOnly", "Owner", "Derived", "Aligned"}

// cppProgram writes functions that call earlier ones, throw and catch.
type cppProgram struct {
	random
	text
	functions []cppFunction
	// objects are the variables in scope, and names counts all that were declared.
	objects []cppObject
	names   int
}

type cppFunction struct {
	result string
	params []string
}

type cppObject struct{ name, class string }

// cppPlace says which jumps a statement may make.
type cppPlace struct {
	depth             int
	inLoop, inHandler bool
	result            string
}

func exceptionFiles(r random) map[string]string {
	p := &cppProgram{random: r}
	p.line(`#include "exceptions.h"`)
	for range 8 {
		p.function()
	}
	p.objects = nil
	p.line("\nint main() {")
	for i := range p.functions {
		p.line("attempt([](unsigned n) { return %s.value(); });", p.call(i, 1))
	}
	p.line("}")
	return map[string]string{"case.cpp": p.String(), "exceptions.h": exceptionHeader}
}

func (p *cppProgram) class() string { return pick(p.random, classNames...) }

func (p *cppProgram) declare(class string) string {
	p.names++
	p.objects = append(p.objects, cppObject{fmt.Sprint("v", p.names), class})
	return p.objects[len(p.objects)-1].name
}

func (p *cppProgram) function() {
	f, params := cppFunction{result: p.class()}, "unsigned n"
	p.objects = nil
	for range p.IntN(4) {
		class := p.class()
		f.params = append(f.params, class)
		params += fmt.Sprintf(", %s %s", class, p.declare(class))
	}
	p.line("\n%s%s f%d(%s) {\nstep();", pick(p.random, "", "static ", "inline ", "__attribute__((noinline)) "), f.result, len(p.functions), params)
	p.block(cppPlace{depth: 3, result: f.result})
	p.line("return %s;\n}", p.object(f.result, 1))
	p.functions = append(p.functions, f)
}

func (p *cppProgram) call(index, depth int) string {
	args := p.number(depth)
	for _, class := range p.functions[index].params {
		args += ", " + p.object(class, depth)
	}
	return fmt.Sprintf("f%d(%s)", index, args)
}

func (p *cppProgram) number(depth int) string {
	switch choice := p.IntN(10); {
	case depth > 0 && choice < 3 && len(p.functions) > 0:
		return p.call(p.IntN(len(p.functions)), depth-1) + ".value()"
	case depth > 0 && choice < 5:
		return fmt.Sprintf("(%s %s %s.value())", p.number(depth-1), pick(p.random, "+", "*", "^", "&&", "||"), p.object(p.class(), depth-1))
	case choice < 8 && len(p.objects) > 0:
		return pick(p.random, p.objects...).name + ".value()"
	}
	return fmt.Sprint("(n + ", p.IntN(9), ")")
}

func (p *cppProgram) condition() string {
	return fmt.Sprintf("(%s %% %d == 1)", p.number(1), 2+p.IntN(3))
}

func (p *cppProgram) object(class string, depth int) string {
	for _, o := range p.objects {
		if o.class == class && p.percent(50) {
			return pick(p.random, o.name, o.name, fmt.Sprintf("static_cast<%s &&>(%s)", class, o.name))
		}
	}
	for i, f := range p.functions {
		if f.result == class && depth > 0 && p.percent(50) {
			return p.call(i, depth-1)
		}
	}
	if depth > 0 && p.percent(15) {
		return fmt.Sprintf("(n & 2 ? %s : %s)", p.object(class, depth-1), p.object(class, depth-1))
	}
	return fmt.Sprintf("make<%s>(%s)", class, p.number(depth))
}

func (p *cppProgram) block(place cppPlace) {
	scope := len(p.objects)
	place.depth--
	for range 1 + p.IntN(2+place.depth) {
		if place.depth > 0 && p.percent(45) {
			p.compound(place)
		} else {
			p.simple(place)
		}
	}
	p.objects = p.objects[:scope]
}

func (p *cppProgram) simple(place cppPlace) {
	switch choice, class := p.IntN(12), p.class(); {
	case choice < 3:
		value := p.object(class, 2)
		p.line("%s%s %s = %s;", pick(p.random, "", "", "", "", "static "), class, p.declare(class), value)
	case choice < 5 && len(p.objects) > 0:
		o := pick(p.random, p.objects...)
		p.line("%s = %s;\n%[1]s.add(n);", o.name, p.object(o.class, 1))
	case choice < 6:
		p.line("if %s throw %s;", p.condition(), pick(p.random, "n", "n / 2.0", p.object(class, 0), p.object("Derived", 0)))
	case choice < 7 && place.inHandler:
		p.line("if %s throw;", p.condition())
	case choice < 8 && place.inLoop:
		p.line("if %s %s;", p.condition(), pick(p.random, "break", "continue"))
	case choice < 9:
		p.line("if %s return %s;", p.condition(), p.object(place.result, 1))
	case choice < 10:
		p.line(pick(p.random, "n += on_heap<%s>(%s);", "n += in_array<%s>(%s);"), class, p.number(1))
	default:
		p.line("n = observe(n * 3 + %s);", p.number(2))
	}
}

func (p *cppProgram) compound(place cppPlace) {
	switch p.IntN(6) {
	case 0:
		p.line("if %s {", p.condition())
		p.block(place)
		p.line("} else {")
		p.block(place)
	case 1:
		p.line("for (unsigned i = n %% 4; i > 0; i--) {\nn += i;")
		place.inLoop = true
		p.block(place)
	case 2:
		p.line("{\nFinally finally{[&] { observe(n); }};")
		p.block(place)
	default:
		p.line("try {")
		p.block(place)
		place.inHandler = true
		for _, handler := range []string{"unsigned e) { n += e;", "double e) { n += e > 4;", "Small e) { n += e.value();",
			"Derived &e) { n += e.value();", "Base &e) { n ^= e.value();", "const Traced &e) { n += e.value();"} {
			if p.percent(25) {
				p.line("} catch (%s", handler)
				p.block(place)
			}
		}
		p.line("} catch (%s) {", pick(p.random, "...", "Fuse"))
		p.block(place)
	}
	p.line("}")
}
