// Package fromir owns Bril as a target: what it can do, and the back end that
// writes it. The back end spends as few executed instructions as it can on what
// the IR leaves implicit: constants, the copies of phis, and jumps.
package fromir

import (
	"cmp"
	"strconv"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/toir"
	"github.com/whet-compiler/whet/internal/codegen/legalize"
	"github.com/whet-compiler/whet/internal/ir"
)

// Options say what kind of program to write.
type Options struct {
	// SSA writes phis as set and get, and assigns each variable once.
	SSA bool
	// Optimize allows copying code and changing signatures.
	Optimize bool
	// Moved says that an operation may now run where its arguments are undefined.
	Moved bool
}

// writer holds what the functions share.
type writer struct {
	Options
	names map[*ir.Func]string
	// written holds the program's own constants.
	written map[bril.Literal]bool
}

// Program writes a unit as Bril, and uses it up.
func Program(unit toir.Unit, options Options) (*bril.Program, error) {
	w := &writer{options, map[*ir.Func]string{}, map[bril.Literal]bool{}}
	for _, source := range unit.Program.Functions {
		w.names[unit.Funcs[source]] = source.Name
		for _, in := range source.Instrs {
			if value, err := in.Value.As(in.Type); in.Op == bril.OpConst && err == nil {
				w.written[value] = true
			}
		}
	}
	for _, f := range unit.Module.Funcs() {
		if err := legalize.Func(Target{}, f); err != nil {
			return nil, err
		}
		w.selectOperations(f)
	}
	if w.Optimize {
		passConstants(unit.Module)
	}
	p := &bril.Program{Source: unit.Program.Source}
	for _, source := range unit.Program.Functions {
		switch f := unit.Funcs[source]; {
		case unit.Lookup(f.Name()) == nil:
		case f.IsDeclaration():
			p.Functions = append(p.Functions, source)
		default:
			p.Functions = append(p.Functions, w.write(f))
		}
	}
	return p, nil
}

// function is the state for one function.
type function struct {
	*writer
	*ir.Func
	profile *analysis.Profile
	// firstEdgeBlock is the lowest ID of the blocks that were put on edges.
	firstEdgeBlock ir.BlockID
	// variables and the types of pointers are by value ID.
	variables []*variable
	pointers  []bril.Type
	taken     nameSet
}

func (w *writer) write(f *ir.Func) *bril.Function {
	g := &function{writer: w, Func: f, firstEdgeBlock: ir.BlockID(f.NumBlocks()), taken: nameSet{}}
	if g.splitEdges(); w.Optimize {
		recomputeCounters(f)
	}
	if !w.SSA {
		copyEarly(f)
	}
	g.profile = analysis.EstimateProfile(f)
	g.placeConstants()
	g.findPointerTypes()
	g.assignVariables()
	out := &bril.Function{Name: w.names[f]}
	for _, param := range f.Params {
		out.Params = append(out.Params, bril.Param{Name: g.nameOf(param), Type: g.typeOf(param)})
	}
	for _, result := range f.Sig.Results {
		out.Type = cmp.Or(pointerTo(result.Pointee), scalarTypes[result.Type])
	}
	out.Instrs = g.layOut(g.emitBlocks())
	return out
}

// splitEdges gives each edge that leads to phis a block for their copies. One that stays empty will go again.
func (f *function) splitEdges() {
	for _, b := range f.Blocks {
		for i, e := range b.Succs {
			if len(b.Succs) > 1 && e.Block.HasPhis() {
				b.SplitEdge(i)
			}
		}
	}
}

// nameSet holds the names in use, each with the last suffix that was tried on it.
type nameSet map[string]int

// claim returns the name, with a suffix if it is taken.
func (s nameSet) claim(stem string) string {
	for name := stem; ; name = stem + "." + strconv.Itoa(s[stem]) {
		if _, taken := s[name]; !taken {
			s[name] = 0
			return name
		}
		s[stem]++
	}
}
