package llvm

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// hintLoops moves what the source says about loops from their latches to their headers.
func (p *parser) hintLoops() {
	f := p.out.Func
	if len(p.latches) == 0 && !p.definition.mustProgress || len(f.Blocks) == 1 {
		return
	}
	nest := analysis.Loops(f)
	described := p.describedLoops(nest)
	var groups map[*ir.Value]node
	for _, access := range p.accesses {
		remember(&groups, access.value, access.node)
	}
	for _, loop := range nest.Loops {
		hints, parallel := p.loopProperties(commonDescription(loop, described))
		if p.definition.mustProgress {
			hints |= ir.HintFinite
		}
		// clang also calls the loop of "omp for schedule(dynamic)" parallel, though
		// one thread's iterations may rightly share its own data.
		if hints&ir.HintVectorize != 0 && len(parallel) > 0 && p.coversAccesses(loop, parallel, groups) {
			hints |= ir.HintIndependent
		}
		loop.Header.Hints = hints
	}
}

// backEdge is a latch of a loop.
type backEdge struct {
	latch *ir.Block
	loop  *analysis.Loop
}

// describedLoops returns the metadata of each back edge that has some. A branch
// that closes two loops speaks of the inner one.
func (p *parser) describedLoops(nest *analysis.LoopNest) (described map[backEdge]node) {
	for _, latch := range p.latches {
		if latch.value.Block == nil {
			continue
		}
		edge := backEdge{latch: latch.value.Block}
		for _, succ := range edge.latch.Succs {
			loop := nest.Of(succ.Block)
			if nest.IsHeader(succ.Block) && loop.Contains(edge.latch) && (edge.loop == nil || loop.Depth > edge.loop.Depth) {
				edge.loop = loop
			}
		}
		remember(&described, edge, latch.node)
	}
	return described
}

// commonDescription returns the node that all of a loop's latches have. They
// differ when several loops of the source share a header.
func commonDescription(loop *analysis.Loop, described map[backEdge]node) (common node) {
	for _, pred := range loop.Header.Preds {
		if !loop.Contains(pred.Block) {
			continue
		}
		n := described[backEdge{pred.Block, loop}]
		if !n.exists() || common.exists() && n != common {
			return node{}
		}
		common = n
	}
	return common
}

// loopProperties reads an !llvm.loop node. It returns the access groups that are said to be parallel.
func (p *parser) loopProperties(n node) (hints ir.LoopHints, parallel []node) {
	for _, property := range p.fields(n, nil) {
		if property.node == n || !property.node.exists() {
			continue
		}
		list := p.fields(property.node, nil)
		switch name, value := list.at(0).text, list.at(1).number; {
		case name == "llvm.loop.mustprogress":
			hints |= ir.HintFinite
		case name == "llvm.loop.isvectorized" && value != 0, name == "llvm.loop.vectorize.enable" && value == 0,
			name == "llvm.loop.vectorize.width" && value == 1:
			hints |= ir.HintNoVectorize
		case name == "llvm.loop.vectorize.enable":
			hints |= ir.HintVectorize
		case name == "llvm.loop.unroll.disable", name == "llvm.loop.unroll.count" && value == 1:
			hints |= ir.HintNoUnroll
		case name == "llvm.loop.unroll.enable", name == "llvm.loop.unroll.full", name == "llvm.loop.unroll.count":
			hints |= ir.HintUnroll
		case name == "llvm.loop.parallel_accesses":
			for _, group := range list[1:] {
				parallel = append(parallel, group.node)
			}
		}
	}
	if hints&ir.HintNoVectorize != 0 {
		hints &^= ir.HintVectorize
	}
	return hints, parallel
}

// coversAccesses reports whether everything in a loop that touches memory is in one of the parallel groups.
func (p *parser) coversAccesses(loop *analysis.Loop, parallel []node, groups map[*ir.Value]node) bool {
	isParallel := func(group field) bool { return slices.Contains(parallel, group.node) }
	for _, b := range loop.Blocks {
		for v := range b.Values() {
			if !touchesMemory(v) {
				continue
			}
			// An access names one group, or a list of them.
			n := groups[v]
			if !n.exists() || !slices.Contains(parallel, n) && !slices.ContainsFunc(p.fields(n, nil), isParallel) {
				return false
			}
		}
	}
	return true
}

// touchesMemory does not ask a callee, whose attributes another parser may be setting.
func touchesMemory(v *ir.Value) bool {
	if v.Op.IsCall() {
		return !v.Call().Attrs.Has(ir.NoRead | ir.NoWrite)
	}
	return v.MayRead() || v.MayWrite()
}
