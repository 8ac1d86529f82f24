package kernel

// Device code is simplified while it still describes one thread. No pass that
// runs here copies code along some of the paths that reach it, as thread and
// unswitch do: threads that met at one barrier would then wait at two.

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

const (
	// checkingPasses leave every access that the source makes.
	checkingPasses = "squares alwaysinline prune sroa"
	inliningPasses = "library squares sroa simplify cfg alwaysinline prune sroa simplify cfg"
	threadPasses   = "sroa gvn copies loads stores sroa sccp simplify cfg unpack simplify ifconvert simplify cfg " +
		"rotate simplify cfg licm unroll simplify cfg sroa gvn loads stores simplify ifconvert cfg licm dce"
)

const (
	// maxInlinedSize bounds a function's instructions once its callees are inlined.
	maxInlinedSize = 200_000
	// scratchAlign is what the runtime promises.
	scratchAlign = 1024
)

func (c *compiler) prepare() error {
	c.findKernels()
	if err := c.runPasses("prune"); err != nil {
		return err
	}
	for _, f := range c.module.Funcs() {
		if err := c.bindCalls(f); err != nil {
			return err
		}
	}
	if err := c.placeShared(); err != nil {
		return err
	}
	c.dropRestrict()
	first, second := "squares", "prune"
	switch {
	case c.Check:
		first = checkingPasses
	case c.Optimize:
		first, second = inliningPasses, threadPasses
	}
	if c.Check || c.Optimize {
		c.demandInlining()
	}
	if err := c.runPasses(strings.Fields(first)...); err != nil {
		return err
	}
	for _, k := range c.kernels {
		c.copyStructArguments(k.thread)
	}
	for _, f := range c.module.Funcs() {
		f.Attrs &^= ir.AlwaysInline
		if c.Check {
			c.checkAccesses(f)
		}
	}
	return c.runPasses(strings.Fields(second)...)
}

// findKernels makes what the host can name the only roots of the module.
func (c *compiler) findKernels() {
	for _, s := range c.module.Symbols() {
		if !s.IsDefined() {
			continue
		}
		s.Linkage, s.Comdat = ir.Internal, ""
		s.Retained = s.Section == device.Kernel || s.Section == device.Global || s.Section == device.Constant
		switch {
		case s.Retained && s.Data != nil:
			s.Data.Constant = false
		case s.Retained && s.Func != nil:
			c.kernels = append(c.kernels, &kernel{thread: s.Func, name: s.Name, parameters: s.Func.Sig.Params})
		}
	}
}

// placeShared gives each shared variable one place for all kernels, so that a
// function finds it whoever calls. A kernel touches only the pages of its own.
func (c *compiler) placeShared() error {
	c.sharedOffsets = map[*ir.Symbol]int64{}
	for _, s := range c.module.Symbols() {
		refuse := func(message string) error {
			return &diag.Error{Position: diag.Position{File: c.module.SourceFile}, Message: sourceName(s.Name) + message}
		}
		switch {
		case s.Data == nil:
		case slices.ContainsFunc(s.Data.Relocs, func(r ir.Reloc) bool { return r.Target.Section == device.Shared }):
			return refuse(" is initialized with the address of a shared variable, which differs from block to block")
		case s.Section == device.Shared && s.Align > scratchAlign:
			return refuse(": aligning shared memory to more than 1024 bytes is not supported")
		case s.Section == device.Shared && s.Data.Defined:
			c.sharedOffsets[s] = ir.AlignUp(c.sharedSize, max(s.Align, cacheLine))
			c.sharedSize = ir.AlignUp(c.sharedOffsets[s]+s.Data.Size, cacheLine)
		}
	}
	for _, k := range c.kernels {
		for _, s := range reach(k.thread) {
			if s.Section == device.Shared && s.Data.Defined {
				k.sharedSize = ir.AlignUp(k.sharedSize, max(s.Align, 1)) + s.Data.Size
			}
		}
	}
	c.mergeDynamicShared()
	return nil
}

// mergeDynamicShared leaves one name for the dynamic shared memory, since the
// optimizer takes different variables to be apart.
func (c *compiler) mergeDynamicShared() {
	var dynamic *ir.Symbol
	for _, f := range c.module.Funcs() {
		for _, address := range f.Constants() {
			if device.IsShared(address) && !address.Symbol().Data.Defined {
				if dynamic == nil {
					dynamic = address.Symbol()
				}
				address.ReplaceUses(f.Addr(dynamic, address.Aux))
			}
		}
	}
}

const cacheLine = 64

// dropRestrict forgets restrict wherever threads may communicate: the other
// threads write through the same pointer, which the optimizer cannot see.
func (c *compiler) dropRestrict() {
	isRestrict := func(p ir.Param) bool { return p.Attrs&ir.NoAlias != 0 }
	for _, f := range c.module.Funcs() {
		if slices.ContainsFunc(f.Sig.Params, isRestrict) && mayRun(f, mayCommunicate) {
			dropParamAttrs(f, ir.NoAlias)
		}
	}
}

func dropParamAttrs(f *ir.Func, attrs ir.ParamAttrs) {
	sig := *f.Sig
	sig.Params = slices.Clone(sig.Params)
	for i := range sig.Params {
		sig.Params[i].Attrs &^= attrs
	}
	f.Sig = &sig
}

// demandInlining has every call inlined, up to a size, whatever the source asks.
func (c *compiler) demandInlining() {
	sizes := map[*ir.Func]int{}
	var measure func(f *ir.Func) int
	measure = func(f *ir.Func) int {
		if size, known := sizes[f]; known {
			return size
		}
		sizes[f] = 0
		size := 0
		for v := range f.Values() {
			if size++; v.Callee() == nil || v.Callee().IsDeclaration() {
				continue
			}
			described := *v.Call()
			described.Attrs = described.Attrs&^(ir.NoInline|ir.AlwaysInline) | ir.NoInline
			if added := measure(v.Callee()); added > 0 && size+added <= maxInlinedSize {
				described.Attrs ^= ir.NoInline | ir.AlwaysInline
				size += added
			}
			v.SetCall(&described)
		}
		sizes[f] = size
		return size
	}
	for _, f := range c.module.Funcs() {
		measure(f)
	}
}

// copyStructArguments gives each thread its own copy of the structs that it may
// change. The others are read where the launch left them.
func (c *compiler) copyStructArguments(f *ir.Func) {
	var walker analysis.PointerWalker
	for i, p := range f.Sig.Params {
		if p.Attrs&ir.ByVal == 0 {
			continue
		}
		if uses := walker.Walk(f.Params[i], analysis.Captured); uses&^analysis.ReadThrough != 0 || c.Check {
			b := ir.Before(f.Entry().First())
			local := b.Alloca(argumentLayout(p))
			f.Params[i].ReplaceUses(local)
			b.Emit(ir.OpMemcpy, ir.Void, local, f.Params[i], b.Const(ir.I64, p.Size)).SetAlign(p.Align)
		}
	}
}
