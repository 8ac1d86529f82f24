package x86

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// describeTables lists what a function's code refers to.
func (e *emitter) describeTables(fn *object.Function, code []isa.Inst) {
	for _, symbol := range e.symbols {
		fn.Symbols = append(fn.Symbols, symbol.Name)
	}
	for i := 0; i < len(code) && len(e.entries) > 0; i++ {
		for _, arg := range code[i].Args[:code[i].N] {
			if arg.Reloc != isa.LocalLabel {
				continue
			}
			if bytes, ok := e.entries[arg.Sym]; ok {
				align := 1 << bits.TrailingZeros(uint(len(bytes)))
				fn.Constants = append(fn.Constants, object.Constant{Label: arg.Sym, Align: align, Bytes: []byte(bytes)})
				delete(e.entries, arg.Sym)
			}
		}
	}
	for _, table := range e.tables {
		targets := make([]int32, len(table.block.Succs)-1)
		for i := range targets {
			targets[i] = e.targetOf(table.block.Succ(i + 1))
		}
		fn.JumpTables = append(fn.JumpTables, object.JumpTable{Label: table.label, Targets: targets})
	}
	for _, site := range e.invokes {
		fn.Personality = e.f.Personality.Name
		fn.CallSites = append(fn.CallSites, object.CallSite{Begin: site.begin, End: site.end,
			Landing: e.targetOf(site.invoke.Block.Succ(1)), Clauses: describeClauses(e.f.Module, site.invoke.Call().Clauses)})
	}
}

var clauseKinds = [...]object.ClauseKind{ir.Cleanup: object.Cleanup, ir.Catch: object.Catch, ir.Filter: object.Filter}

func describeClauses(m *ir.Module, clauses []ir.Clause) []object.Clause {
	described := make([]object.Clause, len(clauses))
	for i, clause := range clauses {
		described[i].Kind = clauseKinds[clause.Kind]
		for _, symbol := range clause.Types {
			info := object.TypeInfo{ID: int32(m.TypeID(symbol))}
			if symbol != nil {
				info.Name = symbol.Name
			}
			if clause.Kind == ir.Catch {
				described[i].Type = info
			} else {
				described[i].Allowed = append(described[i].Allowed, info)
			}
		}
	}
	return described
}
