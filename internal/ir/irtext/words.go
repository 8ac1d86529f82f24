// Package irtext owns the IR's text form, which prints and parses.
// docs/ir.md describes it.
package irtext

import (
	"strconv"
	"strings"
)

// The words for bit sets, in the order of their bits.
var (
	flagWords  = strings.Fields("nsw nuw exact inbounds disjoint nneg volatile reassoc contract musttail")
	paramWords = strings.Fields("signext zeroext byval sret paired noalias nocapture readonly nonnull")
	hintWords  = strings.Fields("independent vectorize novectorize unroll nounroll finite leftover")
	attrWords  = strings.Fields(`noread nowrite argmemonly nounwind willreturn noreturn returnstwice noinline
		alwaysinline inlinehint cold nobuiltin keepframe noredzone stackguard strictfp librarymemonly builtin
		notailcalls realignstack`)
)

// The words for enumerations, by value. Defaults have none.
var (
	orderWords      = []string{"", "relaxed", "acquire", "release", "acqrel", "seqcst"}
	linkageWords    = []string{"", "internal", "private", "weak", "weakodr", "linkonce", "linkonceodr", "common", "available"}
	visibilityWords = []string{"", "hidden", "protected"}
	clauseWords     = []string{"cleanup", "catch", "filter"}
)

func isNameByte(c byte) bool {
	return c == '_' || c == '.' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// quoteName quotes a name that would not read back bare.
func quoteName(name string) string {
	for i := range len(name) {
		if !isNameByte(name[i]) {
			return strconv.Quote(name)
		}
	}
	return name
}
