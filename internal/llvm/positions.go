package llvm

import (
	"path"
	"sort"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

// scope is a subprogram or a lexical block within one.
type scope struct {
	file       string
	subprogram *ir.Subprogram
}

func (p *parser) startPositions(g *global) {
	p.positions = nil
	p.out.Subprogram = p.scope(p.definition.subprogram).subprogram
	if p.usesTextPositions() {
		p.out.Subprogram = &ir.Subprogram{Name: g.name, File: p.textName, Line: p.lineAt(g.start)}
	}
}

func (p *parser) usesTextPositions() bool {
	return p.options.TextPositions && !p.definition.subprogram.exists()
}

func lineStarts(source string) (starts []int) {
	offset := 0
	for line := range strings.Lines(source) {
		starts, offset = append(starts, offset), offset+len(line)
	}
	return starts
}

func (r *reader) lineAt(offset int) int32 { return int32(sort.SearchInts(r.lineStarts, offset+1)) }

// position reads a DILocation into the function's table.
func (p *parser) position(n node) ir.Pos {
	if !n.exists() {
		return 0
	}
	if pos, known := p.positions[n]; known {
		return pos
	}
	var room [6]field
	list := p.fields(n, room[:0])
	p.enter()
	inlinedAt := p.position(list.named("inlinedAt").node)
	p.leave()
	within := p.scope(list.named("scope").node)
	position := ir.Position{
		File: within.file, Subprogram: within.subprogram, InlinedAt: inlinedAt,
		Line: int32(max(0, list.named("line").number)), Column: int32(max(0, list.named("column").number)),
	}
	if within.subprogram == nil {
		return remember(&p.positions, n, 0)
	}
	return remember(&p.positions, n, p.out.AddPosition(position))
}

// sourcePosition returns the first place in the source that a function's text
// mentions from offset on.
func (p *parser) sourcePosition(offset int) (position diag.Position) {
	p.attempt(offset, func() {
		for p.next(); position.Line == 0 && p.token != tokenEnd && !p.atWord("define") && !p.atWord("declare"); {
			if p.token != tokenMetadataName || p.text != "dbg" {
				p.next()
				continue
			}
			_, n := p.attachment()
			list := p.fields(n, nil)
			if p.kindOf(n) == "DILocation" {
				n = list.named("scope").node
			}
			position = diag.Position{File: p.scope(n).file, Line: int(list.named("line").number), Column: int(list.named("column").number)}
		}
	})
	return position
}

// scope reads a chain of lexical blocks up to its subprogram. A long chain of
// else-ifs nests deeply, so this is a loop.
func (p *parser) scope(n node) scope {
	if known, found := p.scopes[n]; found || !n.exists() {
		return known
	}
	type link struct {
		node node
		file string
	}
	var chain []link
	var subprogram *ir.Subprogram
	for at := n; at.exists() && subprogram == nil; {
		if known, found := p.scopes[at]; found {
			subprogram = known.subprogram
			break
		}
		// Until the chain is whole this entry has no subprogram, which ends a cycle.
		remember(&p.scopes, at, scope{})
		list := p.fields(at, nil)
		chain = append(chain, link{at, p.file(list.named("file").node)})
		if p.kindOf(at) == "DISubprogram" {
			subprogram = intern(p.reader, &p.interned.subprograms, at, &ir.Subprogram{
				Name: list.named("name").text, LinkageName: list.named("linkageName").text,
				File: chain[len(chain)-1].file, Line: int32(list.named("line").number),
				Artificial: strings.Contains(list.named("flags").text, "DIFlagArtificial"),
			})
		}
		at = list.named("scope").node
	}
	for _, link := range chain {
		p.scopes[link.node] = scope{link.file, subprogram}
	}
	return p.scopes[n]
}

// kindOf returns the name before a node's parenthesis.
func (p *parser) kindOf(n node) string {
	at := lexer{source: p.source}
	for at.seek(n.offset); at.token != tokenMetadataName; at.next() {
		if at.token == '!' || at.token == tokenEnd {
			return ""
		}
	}
	return at.text
}

// file returns a DIFile's name, relative to the module's directory if it was so.
func (p *parser) file(n node) string {
	if name, known := p.files[n]; known {
		return name
	}
	list := p.fields(n, nil)
	name, directory := list.named("filename").text, list.named("directory").text
	if directory != p.module.Directory && !path.IsAbs(name) {
		name = path.Join(directory, name)
	}
	return remember(&p.files, n, name)
}
