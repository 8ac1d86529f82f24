package llvm

import (
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// accessTag reads a !tbaa node: { base type, access type, offset }. One of any
// other form gives nil, which may alias anything.
func (p *parser) accessTag(n node) *ir.AccessTag {
	if !n.exists() {
		return nil
	}
	if tag, known := p.tags[n]; known {
		return tag
	}
	list := p.fields(n, nil)
	tag := ir.AccessTag{Base: p.accessType(list.at(0).node).AccessType, Access: p.accessType(list.at(1).node).AccessType, Offset: list.at(2).number}
	if tag.Base == nil || tag.Access == nil || tag.Offset < 0 {
		return remember(&p.tags, n, nil)
	}
	return remember(&p.tags, n, intern(p.reader, &p.interned.tags, tag, &tag))
}

// copyTag reads a !tbaa.struct node: an offset, a size and a tag for each member.
func (p *parser) copyTag(n node) *ir.AccessTag {
	if tag, known := p.copyTags[n]; known || !n.exists() {
		return tag
	}
	var members []ir.AccessMember
	for member := range slices.Chunk(p.fields(n, nil), 3) {
		members = append(members, ir.AccessMember{Offset: member.at(0).number, Size: member.at(1).number, Tag: p.accessTag(member.at(2).node)})
	}
	return remember(&p.copyTags, n, intern(p.reader, &p.interned.copyTags, n, analysis.CopyTag(members)))
}

// knownAccessType keeps the height of what lies under a type, so that the limit
// on nesting does not depend on what a parser has met before.
type knownAccessType struct {
	*ir.AccessType
	height int
}

// accessType reads { name, member type, offset, ... }.
func (p *parser) accessType(n node) knownAccessType {
	known, found := p.accessTypes[n]
	if p.nesting+known.height >= maxNesting {
		p.fail("the alias types before this nest deeper than the limit of %d, or in a cycle", maxNesting)
	}
	if found {
		return known
	}
	list := p.fields(n, nil)
	if len(list) == 0 || list[0].node.exists() {
		return remember(&p.accessTypes, n, known)
	}
	t := &ir.AccessType{Name: list[0].text}
	key := fmt.Appendf(nil, "%q", t.Name)
	p.nesting++
	for i := 1; i < len(list); i += 2 {
		member := p.accessType(list[i].node)
		known.height = max(known.height, member.height+1)
		t.Fields = append(t.Fields, ir.AccessField{Type: member.AccessType, Offset: list.at(i + 1).number})
		key = fmt.Appendf(key, " %p %d", member.AccessType, list.at(i+1).number)
	}
	p.nesting--
	isSorted := slices.IsSortedFunc(t.Fields, func(a, b ir.AccessField) int { return int(a.Offset - b.Offset) })
	if isSorted && !slices.ContainsFunc(t.Fields, func(f ir.AccessField) bool { return f.Type == nil || f.Offset < 0 }) {
		known.AccessType = intern(p.reader, &p.interned.accessTypes, string(key), t)
	}
	return remember(&p.accessTypes, n, known)
}
