// Package flow owns the classic analyses as a user sees them: on a Bril or LLVM
// function as it is written, in its own names, with every step of the solver.
// The optimizer's own analyses, which need none of that, are in package analysis.
package flow

import (
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis/dataflow"
)

// Function is what the analyses need to know of a function in any language.
type Function struct {
	Name string
	// Blocks start with the entry.
	Blocks    []Block
	Variables []Variable
	Params    []int

	// rolledBack, if set, is the function as its variables see it, where that has other edges.
	rolledBack *Function
	variableOf map[string]int
}

// Variable is a variable, or in LLVM a value.
type Variable struct {
	// Text is Name with the language's sigil.
	Name, Text string
	// IsHidden marks a temporary that the user did not write.
	IsHidden bool
}

// Block is a basic block. No successor is listed twice.
type Block struct {
	Name       string
	Instrs     []Instr
	Successors []int
}

// none stands for no variable, or no block.
const none = -1

// Instr is an instruction.
type Instr struct {
	Text string
	// dest is the variable that it assigns, or none, and uses are those that it reads.
	dest int
	uses []int
	// inputs take the place of uses in a phi, which reads them on the edges into its block.
	inputs []phiInput
	// expression is what it computes, if that depends on nothing but variables.
	expression *expression
	// evaluate, if set, returns its result given the values of its uses, or nil if that is not a constant.
	evaluate func(values []constant) constant
}

// phiInput is a variable, or else a constant. With neither it brings no value, unless it is opaque.
type phiInput struct {
	from, variable int
	constant       constant
	isOpaque       bool
}

// expression is known by its text.
type expression struct {
	text      string
	variables []int
}

// constant is a value of the program's language. Equal values compare equal.
type constant fmt.Stringer

// variable returns the index of a name, which it adds if it is new.
func (f *Function) variable(name, sigil string) int {
	index, known := f.variableOf[name]
	if !known {
		if index = len(f.Variables); index == 0 {
			f.variableOf = map[string]int{}
		}
		f.variableOf[name] = index
		f.Variables = append(f.Variables, Variable{Name: name, Text: sigil + name})
	}
	return index
}

func (f *Function) graph() *dataflow.Graph {
	successors := make([][]int, len(f.Blocks))
	for i, block := range f.Blocks {
		successors[i] = block.Successors
	}
	return dataflow.NewGraph(0, successors)
}

// phisOn calls visit with each phi of a block and its input from a predecessor.
func (f *Function) phisOn(from, to int, visit func(phi *Instr, input phiInput)) {
	instrs := f.Blocks[to].Instrs
	for i := 0; i < len(instrs) && instrs[i].inputs != nil; i++ {
		phi := &instrs[i]
		if edge := slices.IndexFunc(phi.inputs, func(input phiInput) bool { return input.from == from }); edge >= 0 {
			visit(phi, phi.inputs[edge])
		}
	}
}

// distinct returns the numbers without their repeats.
func distinct(numbers []int) (result []int) {
	seen := map[int]bool{}
	for _, n := range numbers {
		if !seen[n] {
			seen[n], result = true, append(result, n)
		}
	}
	return result
}
