package lift

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt"
	"github.com/whet-compiler/whet/internal/target"
)

// maxHelperSize bounds the instructions of a helper that is looked into, with those of its own helpers.
const maxHelperSize = 80

type lifter struct {
	*Lifted
	// names gives the variable that a value was first stored in.
	names       map[*ir.Value]string
	functions   map[*ir.Func]*function
	isAsWritten map[*ir.Func]bool
}

// function adds what the IR says of a function to what the source does.
type function struct {
	Function
	// isPure says that it changes nothing but errno. It throws only if it checks an index.
	isPure, throws bool
	// body is a helper's instructions as they were before lifting, and size counts them with its helpers'.
	body []*ir.Value
	size int
}

// Module finds the expressions and sums of an unoptimized module. It promotes
// the local variables, and adds instructions that read the helpers' inputs, but
// changes no result. The same text always gives the same sites in the same order.
func Module(m *ir.Module, machine target.Target) (*Lifted, error) {
	l := &lifter{
		Lifted: &Lifted{Module: m, Rounders: map[*ir.Value]bool{}},
		names:  map[*ir.Value]string{}, functions: map[*ir.Func]*function{}, isAsWritten: map[*ir.Func]bool{},
	}
	run := func(passes ...string) error {
		_, err := opt.Run(m, opt.Options{Target: machine, Passes: passes})
		return err
	}
	for _, f := range m.Funcs() {
		l.isAsWritten[f] = keepsVariablesInMemory(f)
		l.recordNames(f)
	}
	if err := run("library", "sroa"); err != nil {
		return nil, err
	}
	for _, f := range m.Funcs() {
		if l.isPure(f) && !l.mayThrow(f) {
			f.Attrs |= ir.NoUnwind
		}
	}
	// Invokes of pure functions become calls, and helpers single blocks.
	if err := run("cfg"); err != nil {
		return nil, err
	}
	for _, f := range m.Funcs() {
		l.measureHelper(f)
	}
	for _, f := range m.Funcs() {
		// Rounding is a program's own business once it sets the mode or reads the flags.
		if !f.Attrs.Has(ir.StrictFP) && computesWithFloats(f) {
			l.liftFunction(f)
		}
	}
	l.placeLibrarySums()
	return l.Lifted, nil
}

// placeLibrarySums moves a sum such as std::accumulate's to the user's call, if there is only one.
func (l *lifter) placeLibrarySums() {
	if !slices.ContainsFunc(l.Sums, func(sum *Sum) bool { return sum.Function.IsLibrary }) {
		return
	}
	calls := map[*ir.Func][]*ir.Value{}
	for _, f := range l.Module.Funcs() {
		for v := range f.Values() {
			if v.Callee() != nil {
				calls[v.Callee()] = append(calls[v.Callee()], v)
			}
		}
	}
	const maxDepth = 8
	for _, sum := range l.Sums {
		f := sum.Steps[0].Result.Block.Func
		for depth := 0; l.functions[f].IsLibrary && len(calls[f]) == 1 && depth < maxDepth; depth++ {
			sum.Name, sum.Steps[0].Place, f = l.functions[f].Name, placeOf(calls[f][0]), calls[f][0].Block.Func
		}
	}
}

// keepsVariablesInMemory reports whether a function has a scalar local that is only read and written, which any optimizer would promote.
func keepsVariablesInMemory(f *ir.Func) bool {
	isPlain := func(local *ir.Value) bool {
		for use := range local.Uses() {
			if user := use.User(); user.Op != ir.OpLoad && user.Op != ir.OpStore || use.Index() != 0 || !user.IsSimple() {
				return false
			}
		}
		return local.NumUses() > 0
	}
	for v := range f.Entry().Values() {
		if v.Op == ir.OpAlloca && isPlain(v) {
			return true
		}
	}
	return false
}

func computesWithFloats(f *ir.Func) bool {
	for v := range f.Values() {
		if FormatOf(v.Type) != 0 && v.Op != ir.OpLoad {
			return true
		}
	}
	return false
}

// recordNames notes the variables' names before promotion loses them. A variable that
// holds a constant stays a variable: tomorrow it may hold another.
func (l *lifter) recordNames(f *ir.Func) {
	for v := range f.Values() {
		switch {
		case v.Op == ir.OpLoad && FormatOf(v.Type) != 0:
			l.names[v] = variableName(f, v.Arg(0))
		case (v.Op == ir.OpSIToFP || v.Op == ir.OpUIToFP) && v.Arg(0).Op == ir.OpLoad:
			l.names[v] = variableName(f, v.Arg(0).Arg(0))
		case v.Op == ir.OpStore && v.Arg(0).Op == ir.OpAlloca && FormatOf(v.Arg(1).Type) != 0:
			if v.Arg(1).Op == ir.OpConst {
				v.SetArg(1, ir.Before(v).Unary(ir.OpFreeze, v.Arg(1)))
			}
			if name := variableName(f, v.Arg(0)); name != "" {
				l.names[v.Arg(1)] = name
			}
		}
	}
}

// variableName returns the name of the variable or field at an address, if clang has kept it.
func variableName(f *ir.Func, address *ir.Value) string {
	name := strings.TrimSuffix(f.ValueName(address), ".addr")
	if address.Op == ir.OpAddr && address.Aux == 0 {
		name = demangle.Filter(address.Symbol().Name)
		name = name[strings.LastIndexAny(name, ".:")+1:]
	}
	stem := strings.TrimRight(name, "0123456789")
	if stem == "" || stem == "retval" || stem == "arrayidx" || stem == "call" || strings.Contains(name, ".") {
		return ""
	}
	return name
}

func (l *lifter) function(f *ir.Func) (_ *function, isNew bool) {
	if known := l.functions[f]; known != nil {
		return known, false
	}
	described := &function{Function: Function{Name: sourceName(f.Name()), Place: Place{File: f.Module.SourceFile}}}
	if source := f.Subprogram; source != nil {
		described.Place = Place{File: filepath.Clean(source.File), Line: int(source.Line)}
	}
	described.IsLibrary, described.IsAsWritten, described.Directory = isLibrary(described.Name, described.Place.File), l.isAsWritten[f], f.Module.Directory
	l.functions[f] = described
	return described, true
}

// sourceName calls a lambda after the function around it.
func sourceName(symbol string) string {
	name := demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams)
	for _, mark := range []string{"::$_", "::{lambda", "::'lambda"} {
		if outer, _, isLambda := strings.Cut(name, mark); isLambda && !isLibrary(name, "") {
			outer, _, _ = strings.Cut(outer, "(")
			return "a lambda in " + outer
		}
	}
	return name
}

func isLibrary(name, file string) bool {
	for _, prefix := range []string{"std::", "__gnu_cxx::", "/usr/include/", "/usr/lib/", "/usr/local/include/", "/whet/cuda/"} {
		if strings.HasPrefix(name, prefix) || strings.HasPrefix(file, prefix) {
			return true
		}
	}
	return false
}

// isPure takes a recursive function to have effects.
func (l *lifter) isPure(f *ir.Func) bool {
	described, isNew := l.function(f)
	if isNew && described.IsLibrary && strings.HasSuffix(described.Name, "::at") {
		described.isPure, described.throws = true, true
	} else if isNew && !f.Symbol.IsInterposable() {
		for v := range f.Values() {
			if l.hasEffect(v) {
				return false
			}
			described.throws = described.throws || v.Callee() != nil && l.mayThrow(v.Callee())
		}
		described.isPure = true
	}
	return described.isPure
}

func (l *lifter) mayThrow(f *ir.Func) bool { return l.functions[f] != nil && l.functions[f].throws }

func (l *lifter) hasEffect(v *ir.Value) bool {
	if callee := v.Callee(); callee != nil && !callee.IsDeclaration() {
		return !l.isPure(callee)
	}
	if op, _ := OperationOf(v); op != expr.Number {
		return false
	}
	return v.MayWrite() || v.MayNotContinue() || v.Op == ir.OpResume
}

// measureHelper keeps the body of a function that is short, pure and without a branch.
func (l *lifter) measureHelper(f *ir.Func) int {
	described := l.functions[f]
	if described.size != 0 {
		return described.size
	}
	described.size = maxHelperSize + 1
	if !described.isPure || described.throws || len(f.Blocks) != 1 || f.Entry().Last().Op != ir.OpReturn || f.Sig.Variadic {
		return described.size
	}
	var body []*ir.Value
	size := 0
	for v := range f.Values() {
		if body, size = append(body, v), size+1; v.Op == ir.OpAlloca || v.Op == ir.OpDynAlloca {
			return described.size
		}
		if callee := v.Callee(); callee != nil && !callee.IsDeclaration() {
			size += l.measureHelper(callee)
		}
	}
	if size <= maxHelperSize {
		described.body, described.size = body, size
	}
	return described.size
}

// helper returns the callee of a call that can be looked into, or nil.
func (l *lifter) helper(v *ir.Value) *function {
	callee := v.Callee()
	if v.Op != ir.OpCall || FormatOf(v.Type) == 0 || callee == nil || callee.IsDeclaration() || !callee.Sig.SameABI(v.Call().Sig) {
		return nil
	}
	if described := l.functions[callee]; described.body != nil {
		return described
	}
	return nil
}

func placeOf(v *ir.Value) Place {
	where := v.Block.Func.Where(v.Pos)
	return Place{filepath.Clean(where.File), where.Line, where.Column}
}
