package ir

import "slices"

// Signature is how a function is called. It is never modified once in use.
type Signature struct {
	// Params, in a call, has an entry for each argument, variadic ones too.
	Params   []Param
	Results  []Param
	Variadic bool
}

// Param is a parameter or a result.
type Param struct {
	Type  Type
	Attrs ParamAttrs
	// Size is the number of bytes that ByVal copies, or otherwise that may be
	// read through the pointer without a fault. Align is their alignment.
	Size, Align int64
	// Pointee is what a pointer points to, for a language whose pointers have types. The text form omits it.
	Pointee *AccessTag
}

// ParamAttrs are facts about a parameter or result.
type ParamAttrs uint16

// The parameter attributes.
const (
	SignExt ParamAttrs = 1 << iota // extended to 32 bits by whoever passes it
	ZeroExt
	ByVal     // points to a copy that the call makes
	StructRet // points to room for the result
	Paired    // the low half of an integer; both halves go in registers or neither does
	NoAlias   // C's restrict; on a result, fresh memory
	NoCapture // no copy of the pointer outlives the call
	ReadOnly  // nothing is written through it
	NonNull

	// ABIAttrs change how the value is passed.
	ABIAttrs = SignExt | ZeroExt | ByVal | StructRet | Paired
)

// Attrs are facts and wishes about a function or one call.
type Attrs uint32

// The function attributes.
const (
	NoRead     Attrs = 1 << iota // reads no memory that its caller could reach
	NoWrite                      // writes none, and has no other effect
	ArgMemOnly                   // touches only objects that its arguments point into
	NoUnwind
	WillReturn // does not exit or loop forever
	NoReturn
	ReturnsTwice
	NoInline
	AlwaysInline
	InlineHint
	Cold
	NoBuiltin  // a library function's name says nothing about it, or about its callees
	KeepFrame  // keeps a frame pointer
	NoRedZone  // keeps nothing below the stack pointer
	StackGuard // checks a canary before it returns
	StrictFP   // may change the rounding mode or read exception flags
	// LibraryMemOnly is ArgMemOnly, but for errno and the C library's private state.
	LibraryMemOnly
	// Builtin, on a call, overrides its callee's NoBuiltin, as a new-expression does.
	Builtin
	// NoTailCalls keeps the caller's frame on the stack during this call, or all of this function's.
	NoTailCalls
	// RealignStack says that a function may be entered with the stack misaligned.
	RealignStack

	// Stateless describes a call that is as good as a pure operation, but for speculation.
	Stateless = NoRead | NoWrite | NoUnwind | WillReturn
)

// Has reports whether all of the given attributes are set.
func (a Attrs) Has(all Attrs) bool { return a&all == all }

// Call describes a call, invoke, intrinsic or piece of inline assembly.
type Call struct {
	Sig   *Signature
	Attrs Attrs
	// Clauses say which exceptions an invoke's second successor wants, first match first.
	Clauses []Clause
	// Name is an intrinsic's name without "llvm.", or the assembly text in LLVM's syntax.
	Name string
	// Constraints are inline assembly's, in LLVM's syntax.
	Constraints string
	// Elements gives, by argument, the type behind an indirect assembly operand.
	Elements []Type
}

// KeepsCallerFrame reports whether the source forbids making a call a jump.
func (v *Value) KeepsCallerFrame() bool {
	return (v.Call().Attrs | v.Block.Func.Attrs).Has(NoTailCalls)
}

// ClauseKind says when a clause matches.
type ClauseKind uint8

// The kinds of clause.
const (
	Cleanup ClauseKind = iota // always, with selector 0, if an outer frame catches
	Catch                     // its one type; the selector is Module.TypeID
	Filter                    // any type but its own, with a negative selector
)

// Clause is one entry of an exception handler.
type Clause struct {
	Kind ClauseKind
	// Types are type descriptors; nil is every type.
	Types []*Symbol
}

// equal compares the promises too: a result that is nonnull at one call may be null at another.
func (c *Call) equal(d *Call) bool {
	return c == d || c.Attrs == d.Attrs && c.Name == d.Name && c.Constraints == d.Constraints &&
		len(c.Clauses)+len(d.Clauses) == 0 && c.Sig.Variadic == d.Sig.Variadic &&
		slices.Equal(c.Sig.Params, d.Sig.Params) && slices.Equal(c.Sig.Results, d.Sig.Results)
}

// SameABI reports whether two signatures pass the same types in the same way.
func (s *Signature) SameABI(t *Signature) bool {
	same := func(p, q Param) bool {
		return p.Type == q.Type && (p.Attrs^q.Attrs)&ABIAttrs == 0 && (p.Attrs&ByVal == 0 || p.Size == q.Size)
	}
	return s.Variadic == t.Variadic && slices.EqualFunc(s.Params, t.Params, same) && slices.EqualFunc(s.Results, t.Results, same)
}

// NewSignature returns a signature without attributes. The result may be Void.
func NewSignature(result Type, params ...Type) *Signature {
	sig := &Signature{Params: make([]Param, len(params))}
	for i, t := range params {
		sig.Params[i].Type = t
	}
	if result != Void {
		sig.Results = []Param{{Type: result}}
	}
	return sig
}

// ResultType returns the type of an OpCall with this signature.
func (s *Signature) ResultType() Type {
	switch len(s.Results) {
	case 0:
		return Void
	case 1:
		return s.Results[0].Type
	}
	return Tuple
}

// Callee returns the function that a call or invoke names directly, or nil.
// The call's signature may differ from the function's.
func (v *Value) Callee() *Func {
	if (v.Op == OpCall || v.Op == OpInvoke) && v.Arg(0).Op == OpAddr && v.Arg(0).Aux == 0 {
		return v.Arg(0).Symbol().Func
	}
	return nil
}

// CallAttrs returns what is known of a call, from itself and its callee.
func (v *Value) CallAttrs() Attrs {
	attrs := v.Call().Attrs
	if callee := v.Callee(); callee != nil {
		attrs |= callee.Attrs
	}
	return attrs
}

// FirstCallArg returns the index of the argument that Sig.Params[0] describes.
func (v *Value) FirstCallArg() int {
	if v.Op == OpCall || v.Op == OpInvoke {
		return 1
	}
	return 0
}
