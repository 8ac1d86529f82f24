package flow

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/llvm"
)

// FromSource prepares a function that clang made from C or C++. Clang keeps
// each variable in a stack slot, so here the variables are the slots whose
// address goes nowhere: a store assigns one and a load reads it. The
// temporaries are hidden, and expressions are spelled with the variables.
func FromSource(outline *llvm.Outline) *Function {
	f := FromLLVM(outline)
	slots := privateSlots(outline)
	for i := range f.Variables {
		v := &f.Variables[i]
		if v.IsHidden = !slots[v.Name]; !v.IsHidden {
			v.Name = strings.TrimSuffix(v.Name, ".addr")
			v.Text = v.Name
		}
	}
	for b, block := range outline.Blocks {
		r := respeller{Function: f, meanings: map[int]meaning{}, lastStore: map[int]int{}}
		for i := range block.Statements {
			r.position++
			r.respell(&f.Blocks[b].Instrs[i], &block.Statements[i])
		}
	}
	return f
}

// privateSlots returns the names of the allocas that are only loaded and stored, whole and as one type.
func privateSlots(outline *llvm.Outline) map[string]bool {
	slots, types := map[string]bool{}, map[string]ir.Type{}
	for _, block := range outline.Blocks {
		for _, s := range block.Statements {
			if s.Result != nil && s.Result.Op == ir.OpAlloca && s.Opcode == "alloca" {
				slots[s.Name] = true
			}
			for i, operand := range s.Operands {
				t, isAccess := accessedType(&s)
				if earlier, seen := types[operand.Name]; !isAccess || i < len(s.Operands)-1 || seen && earlier != t ||
					s.Instructions[0].Arg(0) != operand.Value || operand.Value.Aux != int64(t.Size()) {
					delete(slots, operand.Name)
				}
				types[operand.Name] = t
			}
		}
	}
	return slots
}

// accessedType reports false unless the statement is a plain load or store of a scalar.
func accessedType(s *llvm.Statement) (ir.Type, bool) {
	switch {
	case len(s.Instructions) != 1 || strings.HasPrefix(s.Operation, s.Opcode+" volatile"):
	case s.Opcode == "load":
		return s.Instructions[0].Type, true
	case s.Opcode == "store":
		return s.Instructions[0].Arg(1).Type, true
	}
	return ir.Void, false
}

// respeller rewrites one block in terms of its variables.
type respeller struct {
	*Function
	// position counts instructions from 1.
	position  int
	meanings  map[int]meaning
	lastStore map[int]int
}

// meaning is a temporary in terms of the variables as they were at some position.
type meaning struct {
	expression
	position int
}

// maxExpressionLength keeps a long formula from making a fact of each of its prefixes.
const maxExpressionLength = 200

func (r *respeller) respell(in *Instr, s *llvm.Statement) {
	address := none
	if last := len(in.uses) - 1; last >= 0 && !r.Variables[in.uses[last]].IsHidden {
		address = in.uses[last]
	}
	switch {
	case in.dest != none && !r.Variables[in.dest].IsHidden:
		in.dest = none
	case address != none && s.Opcode == "load":
		in.evaluate = copyOf
		r.meanings[in.dest] = meaning{expression{r.Variables[address].Text, []int{address}}, r.position}
	case address != none:
		in.dest, in.uses, in.evaluate = address, in.uses[:len(in.uses)-1], copyOf
		if len(in.uses) == 0 {
			in.evaluate = func([]constant) constant { return numberOf(s.Instructions[0].Arg(1)) }
		}
		r.lastStore[address] = r.position
	case in.expression != nil:
		if in.expression = r.substitute(in.expression); in.expression != nil {
			r.meanings[in.dest] = meaning{expression{"(" + in.expression.text + ")", in.expression.variables}, r.position}
		}
	}
}

// substitute returns nil if some operand is not a function of the variables as they are now.
func (r *respeller) substitute(e *expression) *expression {
	words := strings.Fields(e.text)
	var variables []int
	for _, temporary := range e.variables {
		m, known := r.meanings[temporary]
		if !known || slices.ContainsFunc(m.variables, func(v int) bool { return r.lastStore[v] > m.position }) {
			return nil
		}
		variables = append(variables, m.variables...)
		for i, word := range words {
			if rest, found := strings.CutPrefix(word, r.Variables[temporary].Text); found && (rest == "" || rest == ",") {
				words[i] = m.text + rest
			}
		}
	}
	if text := strings.Join(words, " "); len(text) <= maxExpressionLength {
		return &expression{text, distinct(variables)}
	}
	return nil
}
