package ipo

import "github.com/whet-compiler/whet/internal/ir"

// eachReference calls visit for each symbol that a definition mentions, with
// the value that holds its address, or nil if it is mentioned in another way.
// It leaves out thread-local variables, which take a search of all instructions.
func eachReference(s *ir.Symbol, visit func(target *ir.Symbol, address *ir.Value)) {
	switch {
	case s.Alias != nil:
		visit(s.Alias.Target, nil)
	case s.Data != nil:
		for _, r := range s.Data.Relocs {
			if visit(r.Target, nil); r.Minus != nil {
				visit(r.Minus, nil)
			}
		}
	default:
		eachReferenceInBody(s.Func, visit)
	}
}

func eachReferenceInBody(f *ir.Func, visit func(*ir.Symbol, *ir.Value)) {
	for _, c := range f.Constants() {
		if c.Op == ir.OpAddr && c.NumUses() > 0 {
			visit(c.Symbol(), c)
		}
	}
	if f.Personality == nil {
		return
	}
	visit(f.Personality, nil)
	for _, b := range f.Blocks {
		if b.Last().Op != ir.OpInvoke {
			continue
		}
		for _, clause := range b.Last().Call().Clauses {
			for _, typeInfo := range clause.Types {
				if typeInfo != nil {
					visit(typeInfo, nil)
				}
			}
		}
	}
}

// eachRoot calls visit for the symbols that the module's own lists mention.
func eachRoot(m *ir.Module, visit func(*ir.Symbol)) {
	for _, list := range [][]ir.Initializer{m.Constructors, m.Destructors} {
		for _, entry := range list {
			if visit(entry.Func); entry.Key != nil {
				visit(entry.Key)
			}
		}
	}
	for _, typeInfo := range m.TypeInfos {
		if typeInfo != nil {
			visit(typeInfo)
		}
	}
}

// closedSymbol is an internal symbol that only instructions mention.
type closedSymbol struct {
	*ir.Symbol
	addresses []*ir.Value
}

// closedSymbols returns the symbols whose uses are all known, in the module's order.
// The back end may yet call a module's own memcpy.
func closedSymbols(m *ir.Module) []closedSymbol {
	symbols := m.Symbols()
	addresses, open := map[*ir.Symbol][]*ir.Value{}, map[*ir.Symbol]bool{}
	eachRoot(m, func(s *ir.Symbol) { open[s] = true })
	for _, s := range symbols {
		eachReference(s, func(target *ir.Symbol, address *ir.Value) {
			if address == nil {
				open[target] = true
			} else if target.IsInternal() {
				addresses[target] = append(addresses[target], address)
			}
		})
	}
	var closed []closedSymbol
	for _, s := range symbols {
		if s.IsInternal() && s.IsDefined() && !s.Retained && s.Section == "" && !s.ThreadLocal && !open[s] && !s.IsBulkMemoryRoutine() {
			closed = append(closed, closedSymbol{s, addresses[s]})
		}
	}
	return closed
}
