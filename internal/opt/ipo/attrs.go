package ipo

// Attribute inference.
//
// It assumes that the function's callees have been given their attributes, and
// that nothing outside its own cycle of calls is looking at it yet. It adds what
// the body shows, unless the linker may choose another body. What a function
// needs of itself is first assumed, and withdrawn until the body bears it out.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

const (
	memoryAttrs  = ir.NoRead | ir.NoWrite | ir.ArgMemOnly | ir.LibraryMemOnly
	pointerAttrs = ir.NoCapture | ir.ReadOnly
)

type inferrer struct {
	f       *ir.Func
	aliases analysis.Aliases
	walker  analysis.PointerWalker
	// attrs is what no instruction has yet disproved.
	attrs ir.Attrs
}

// InferAttrs records what callers may assume of a function.
func InferAttrs(ctx *pass.Context, f *ir.Func) bool {
	if f.Symbol.IsInterposable() || IsNaked(f) {
		return false
	}
	n := pass.Scratch[inferrer](ctx)
	n.f = f
	n.aliases.Reset(f)
	givenAttrs, given := f.Attrs, f.Sig
	f.Sig = cloneSignature(given)
	n.inferParams(given)
	n.inferResult()
	for f.Attrs |= memoryAttrs | ir.NoUnwind; ; {
		assumed := f.Attrs
		if f.Attrs = givenAttrs | n.bodyAttrs()&assumed; f.Attrs == assumed || !ctx.Recursive {
			break
		}
	}
	f.Attrs |= n.attrs & (ir.WillReturn | ir.NoReturn)
	return f.Attrs != givenAttrs || !slices.Equal(f.Sig.Params, given.Params) || !slices.Equal(f.Sig.Results, given.Results)
}

// IsNaked reports whether assembly text may do the function's work, returning included.
func IsNaked(f *ir.Func) bool {
	end := f.Entry().Last()
	return end.Op == ir.OpUnreachable && end.Prev() != nil && end.Prev().Op == ir.OpAsm
}

func (n *inferrer) inferParams(given *ir.Signature) {
	params := n.f.Sig.Params
	for i := range params {
		if params[i].Type == ir.Ptr {
			params[i].Attrs |= pointerAttrs
		}
	}
	for again := true; again; {
		again = false
		for i := range params {
			if params[i].Attrs&pointerAttrs&^given.Params[i].Attrs == 0 {
				continue
			}
			var lost ir.ParamAttrs
			if uses := n.walker.Walk(n.f.Params[i], analysis.Captured); uses&(analysis.Captured|analysis.Returned) != 0 {
				lost = pointerAttrs
			} else if uses&(analysis.WrittenThrough|analysis.Ordered) != 0 {
				lost = ir.ReadOnly
			}
			lost &= params[i].Attrs &^ given.Params[i].Attrs
			params[i].Attrs &^= lost
			again = again || lost != 0
		}
	}
}

// inferResult finds the functions that wrap an allocator.
func (n *inferrer) inferResult() {
	results := n.f.Sig.Results
	if len(results) != 1 || results[0].Type != ir.Ptr {
		return
	}
	isFresh := func(object *ir.Value) bool {
		return object.IsIntConst(0) || analysis.IsAllocation(object) && n.aliases.IsPrivate(object)
	}
	for _, b := range n.f.Blocks {
		if end := b.Last(); end.Op == ir.OpReturn && !n.aliases.AllObjects(end.Arg(0), isFresh) {
			return
		}
	}
	results[0].Attrs |= ir.NoAlias
}

func (n *inferrer) bodyAttrs() ir.Attrs {
	n.attrs = memoryAttrs | ir.NoUnwind | ir.WillReturn | ir.NoReturn
	if s := n.f.Symbol; s.Linkage != ir.External && !s.IsInternal() {
		// The copy that the linker keeps may still make the reads that were removed here.
		n.attrs &^= ir.NoRead
	}
	for _, b := range n.f.Blocks {
		for v := b.First(); v != nil; v = v.Next() {
			n.visit(v)
		}
	}
	if n.attrs&ir.WillReturn != 0 && !loopsEnd(n.f) {
		n.attrs &^= ir.WillReturn
	}
	return n.attrs
}

func loopsEnd(f *ir.Func) bool {
	if len(f.Blocks) == 1 {
		return true
	}
	nest := analysis.Loops(f)
	return !nest.Irreducible && !slices.ContainsFunc(nest.Loops, func(l *analysis.Loop) bool { return l.Header.Hints&ir.HintFinite == 0 })
}

func (n *inferrer) visit(v *ir.Value) {
	switch {
	case v.Op.IsPure() || v.Op == ir.OpPhi || v.Op == ir.OpStackRestore || v.Op == ir.OpPrefetch:
	case v.Op == ir.OpReturn:
		n.attrs &^= ir.NoReturn
	case v.Op == ir.OpResume:
		n.attrs &^= ir.NoUnwind
	case v.Op.IsCall():
		n.visitCall(v)
	case !v.IsSimple() || v.Op == ir.OpTrap || v.Op == ir.OpVaStart:
		n.attrs &^= memoryAttrs | ir.WillReturn
	case v.Op == ir.OpMemcpy || v.Op == ir.OpMemmove:
		n.access(v.Arg(0), ir.NoWrite)
		n.access(v.Arg(1), ir.NoRead)
	case v.MayWrite():
		n.access(v.Arg(0), ir.NoWrite)
	case v.MayRead():
		n.access(v.Arg(0), ir.NoRead)
	case v.Op == ir.OpFrameAddress || v.Op == ir.OpReturnAddress:
		n.attrs &^= memoryAttrs
	}
}

// access withdraws what a read (NoRead) or a write (NoWrite) through a pointer disproves.
func (n *inferrer) access(pointer *ir.Value, disproved ir.Attrs) {
	if n.attrs&(disproved|ir.ArgMemOnly|ir.LibraryMemOnly) == 0 || disproved == ir.NoRead && n.aliases.IsConstant(pointer) {
		return
	}
	isOwn := func(object *ir.Value) bool { return object.Op == ir.OpAlloca || object.IsIntConst(0) }
	if n.aliases.AllObjects(pointer, isOwn) {
		return
	}
	n.attrs &^= disproved
	if !n.aliases.AllObjects(pointer, func(object *ir.Value) bool { return object.Op == ir.OpParam || isOwn(object) }) {
		n.attrs &^= ir.ArgMemOnly | ir.LibraryMemOnly
	}
}

func (n *inferrer) visitCall(call *ir.Value) {
	attrs := call.CallAttrs()
	n.attrs &^= ir.WillReturn &^ attrs
	// A handler may let the exception go on without a resume, by not matching it.
	if attrs&ir.NoUnwind == 0 && !slices.ContainsFunc(call.Call().Clauses, catchesAll) {
		n.attrs &^= ir.NoUnwind
	}
	if call.Op == ir.OpAsm {
		n.attrs &^= ir.NoReturn
	}
	disproved := (ir.NoRead | ir.NoWrite) &^ attrs
	switch {
	case disproved == 0 || attrs&ir.ArgMemOnly != 0:
	case attrs&ir.LibraryMemOnly != 0:
		n.attrs &^= disproved | ir.ArgMemOnly
	default:
		n.attrs &^= disproved | ir.ArgMemOnly | ir.LibraryMemOnly
	}
	for i := call.FirstCallArg(); i < call.NumArgs(); i++ {
		switch arg, param := call.Arg(i), analysis.ArgAttrs(call, i); {
		case !arg.Type.IsPtr():
		case param&ir.ByVal != 0, param&ir.ReadOnly != 0 && disproved&ir.NoRead != 0:
			n.access(arg, ir.NoRead)
		case param&ir.ReadOnly == 0 && disproved != 0:
			n.access(arg, disproved)
		}
	}
}

func catchesAll(clause ir.Clause) bool { return clause.Kind == ir.Catch && clause.Types[0] == nil }

func cloneSignature(sig *ir.Signature) *ir.Signature {
	return &ir.Signature{Params: slices.Clone(sig.Params), Results: slices.Clone(sig.Results), Variadic: sig.Variadic}
}
