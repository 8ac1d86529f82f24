package main

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed harness/signatures.h
var signatureHeader string

const signaturesPerCase = 50

// argumentType is a type of C with the scalars in it that hold a value.
type argumentType struct {
	name   string
	leaves []leaf
}

type leaf struct {
	// path leads from a variable to it.
	path string
	// kind is the suffix of the harness's macros SET and SEE.
	kind string
}

func scalarTypes(kind string, names ...string) (types []argumentType) {
	for _, name := range names {
		types = append(types, argumentType{name, []leaf{{"", kind}}})
	}
	return types
}

var (
	narrowTypes  = scalarTypes("INTEGER", "_Bool", "signed char", "unsigned char", "short", "unsigned short")
	integerTypes = scalarTypes("INTEGER", "int", "unsigned", "long", "char *")
	floatTypes   = scalarTypes("FLOAT", "float", "double")
	rareTypes    = [][]argumentType{
		scalarTypes("WIDE", "__int128"),
		scalarTypes("FLOAT", "long double", "long double", "__float128", "_Float16"),
		scalarTypes("COMPLEX", "_Complex float", "_Complex double", "_Complex long double", "_Complex int"),
		scalarTypes("VECTOR", "floats8", "shorts8", "floats16", "bytes16", "doubles16", "longs32", "floats32"),
	}
)

// signatures writes functions that hash their arguments, and their callers.
type signatures struct {
	random
	header, callers, callees text
	aggregates               int
	// floats is the share of float and double in this signature, so that either file of registers runs out.
	floats int
}

func signatureFiles(r random) map[string]string {
	s := &signatures{random: r}
	s.header.WriteString(signatureHeader)
	s.callers.line(`#include "case.h"` + "\nuint64_t hash;\nint main(void) { return 0; }")
	s.callees.line(`#include "case.h"`)
	for i := range signaturesPerCase {
		s.floats = pick(r, 5, 40, 40, 85)
		s.write(i)
	}
	return map[string]string{"case.h": s.header.String(), "caller.c": s.callers.String(), "callee.c": s.callees.String()}
}

func (s *signatures) anyType(depth int) argumentType {
	switch {
	case depth > 0 && s.percent(20*depth):
		return s.aggregate(depth - 1)
	case s.percent(15):
		return pick(s.random, pick(s.random, rareTypes...)...)
	case s.percent(s.floats):
		return pick(s.random, floatTypes...)
	}
	return pick(s.random, pick(s.random, narrowTypes, integerTypes)...)
}

func (s *signatures) aggregate(depth int) argumentType {
	var body strings.Builder
	var leaves []leaf
	keyword, count := pick(s.random, "struct", "struct", "struct", "union"), pick(s.random, 1, 1, 2, 2, 2, 3, 3, 4, 6)
	held := s.IntN(count)
	for i := range count {
		declaration, inside := s.field(fmt.Sprint("f", i), depth)
		body.WriteString(declaration + "; ")
		if keyword == "struct" || i == held {
			leaves = append(leaves, inside...)
		}
	}
	attribute := ""
	if s.percent(15) {
		attribute = fmt.Sprintf("__attribute__((%s)) ", pick(s.random, "packed", "packed", "aligned(8)", "aligned(16)", "aligned(32)", "aligned(64)"))
	}
	s.aggregates++
	s.header.line("typedef %s %s{ %s} T%d;", keyword, attribute, &body, s.aggregates)
	return argumentType{fmt.Sprint("T", s.aggregates), leaves}
}

func (s *signatures) field(name string, depth int) (declaration string, leaves []leaf) {
	if s.percent(10) {
		t := pick(s.random, numbers[:8]...)
		return fmt.Sprintf("%s %s : %d", t.name, name, 1+s.IntN(t.bits)), []leaf{{"." + name, "BITFIELD"}}
	}
	t, places := s.anyType(depth), []string{name}
	if s.percent(15) {
		places = nil
		for i := range pick(s.random, 1, 2, 2, 3, 4, 7) {
			places = append(places, fmt.Sprintf("%s[%d]", name, i))
		}
		name = fmt.Sprintf("%s[%d]", name, len(places))
	}
	for _, place := range places {
		for _, l := range t.leaves {
			leaves = append(leaves, leaf{"." + place + l.path, l.kind})
		}
	}
	return t.name + " " + name, leaves
}

// promoted returns the type in which a variadic argument travels.
func promoted(t argumentType) argumentType {
	for _, narrow := range narrowTypes {
		if t.name == narrow.name {
			return integerTypes[0]
		}
	}
	if t.name == "float" || t.name == "_Float16" {
		return floatTypes[1]
	}
	return t
}

func (s *signatures) declare(out *text, name string, t argumentType) {
	out.line("  %s %s;", t.name, name)
	for _, l := range t.leaves {
		out.line("  SET_%s(%s%s, %#x);", l.kind, name, l.path, s.Uint64())
	}
}

func see(out *text, name string, t argumentType) {
	for _, l := range t.leaves {
		out.line("  SEE_%s(%s%s);", l.kind, name, l.path)
	}
}

func (s *signatures) write(number int) {
	result, types := s.anyType(2), make([]argumentType, pick(s.random, 1, 2, 4, 6, 8, 10, 14, 20))
	fixed := len(types)
	if s.percent(25) {
		fixed = 1 + s.IntN(len(types))
	}
	var names, params []string
	for i := range types {
		if types[i] = s.anyType(2); fixed < len(types) && i >= fixed-1 {
			types[i] = promoted(types[i])
		}
		if names = append(names, fmt.Sprint("a", i)); i < fixed {
			params = append(params, types[i].name+" "+names[i])
		}
	}
	if fixed < len(types) {
		params = append(params, "...")
	}
	prototype := fmt.Sprintf("%s callee%d(%s)", result.name, number, strings.Join(params, ", "))
	s.header.line("%s;", prototype)
	s.callees.line("\n%s {", prototype)
	s.callers.line("\nCALLER(%d) {", number)
	for i, t := range types {
		if i == fixed {
			s.callees.line("  va_list rest;\n  va_start(rest, %s);", names[i-1])
		}
		if i >= fixed {
			s.callees.line("  %s %s = va_arg(rest, %[1]s);", t.name, names[i])
		}
		s.declare(&s.callers, names[i], t)
		see(&s.callees, names[i], t)
	}
	s.declare(&s.callees, "result", result)
	s.callees.line("  return result;\n}")
	s.callers.line("  %s result = callee%d(%s);", result.name, number, strings.Join(names, ", "))
	see(&s.callers, "result", result)
	s.callers.line("}")
}
