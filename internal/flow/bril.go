package flow

import (
	"slices"
	"strconv"

	"github.com/whet-compiler/whet/internal/bril"
)

// FromBril prepares a function that has passed the checker.
func FromBril(source *bril.Function) (*Function, error) {
	blocks, err := source.Blocks()
	if err != nil {
		return nil, err
	}
	f := fromBrilBlocks(source, blocks)
	if slices.ContainsFunc(source.Instrs, func(in bril.Instr) bool { return in.Op == bril.OpSpeculate }) {
		f.rolledBack = fromBrilBlocks(source, withRollback(blocks))
	}
	return f, nil
}

func fromBrilBlocks(source *bril.Function, blocks []bril.Block) *Function {
	f := &Function{Name: source.Name}
	for _, param := range source.Params {
		f.Params = append(f.Params, f.variable(param.Name, ""))
	}
	// A phi's label stands for all the blocks up to the next label.
	underLabel, label := map[string][]int{}, ""
	for i, block := range blocks {
		if block.HasLabel {
			label = block.Name
		}
		underLabel[label] = append(underLabel[label], i)
	}
	for _, block := range blocks {
		made := Block{Name: block.Name, Successors: distinct(block.Successors)}
		amongPhis := true
		for i := range block.Instrs {
			in := &block.Instrs[i]
			if amongPhis = amongPhis && in.Op == bril.OpPhi; amongPhis {
				made.Instrs = append(made.Instrs, f.brilPhi(in, underLabel))
			} else {
				made.Instrs = append(made.Instrs, f.brilInstr(in))
			}
		}
		f.Blocks = append(f.Blocks, made)
	}
	return f
}

func (f *Function) brilPhi(in *bril.Instr, underLabel map[string][]int) Instr {
	phi := Instr{Text: in.String(), dest: f.variable(in.Dest, ""), inputs: []phiInput{}}
	for i, arg := range in.Args {
		input := phiInput{variable: none}
		if arg != bril.Undefined {
			input.variable = f.variable(arg, "")
		}
		for _, input.from = range underLabel[in.Labels[i]] {
			phi.inputs = append(phi.inputs, input)
		}
	}
	return phi
}

func (f *Function) brilInstr(in *bril.Instr) Instr {
	const shadow = " (shadow)"
	made := Instr{Text: in.String(), dest: none}
	for _, name := range in.Reads() {
		if in.Op != bril.OpPhi || name != bril.Undefined {
			made.uses = append(made.uses, f.variable(name, ""))
		}
	}
	if in.Dest != "" {
		made.dest = f.variable(in.Dest, "")
	}
	switch in.Op {
	case bril.OpConst:
		value, _ := in.Value.As(in.Type) // The checker has seen that it converts.
		made.evaluate = func([]constant) constant { return value }
	case bril.OpID:
		made.evaluate = copyOf
	case bril.OpSet:
		made.dest, made.evaluate = f.variable(in.Args[0]+shadow, ""), copyOf
	case bril.OpGet:
		made.uses, made.evaluate = []int{f.variable(in.Dest+shadow, "")}, copyOf
	case bril.OpCall, bril.OpLoad, bril.OpAlloc, bril.OpUndef, bril.OpPhi:
	default:
		if in.Dest != "" {
			made.expression = &expression{in.Operation(), made.uses}
			made.evaluate = func(values []constant) constant { return evaluateBril(in.Op, values) }
		}
	}
	return made
}

func copyOf(values []constant) constant { return values[0] }

func evaluateBril(op bril.Op, values []constant) constant {
	args := make([]bril.Literal, len(values))
	for i, value := range values {
		args[i] = value.(bril.Literal)
	}
	if result, ok := bril.Evaluate(op, args); ok {
		return result
	}
	return nil
}

// withRollback returns the blocks as the variables see them. A guard that fails
// restores the variables, so its target is entered from the speculate that it
// undoes, which must therefore end a block.
func withRollback(written []bril.Block) []bril.Block {
	blocks, speculations := splitAfterSpeculate(written)
	targets := make([][]int, len(blocks))
	for _, start := range speculations {
		targets[start] = recoveriesOf(blocks, start, len(speculations))
	}
	for i := range blocks {
		if endsWith(blocks[i], bril.OpGuard) {
			blocks[i].Successors = blocks[i].Successors[:1]
		}
		blocks[i].Successors = append(blocks[i].Successors, targets[i]...)
	}
	return blocks
}

func endsWith(block bril.Block, op bril.Op) bool {
	return len(block.Instrs) > 0 && block.Instrs[len(block.Instrs)-1].Op == op
}

// splitAfterSpeculate also returns the blocks that now end with a speculate.
func splitAfterSpeculate(written []bril.Block) (blocks []bril.Block, speculations []int) {
	first, last := make([]int, len(written)), make([]int, len(written))
	for i, rest := range written {
		first[i] = len(blocks)
		for {
			cut := 1 + slices.IndexFunc(rest.Instrs, func(in bril.Instr) bool { return in.Op == bril.OpSpeculate })
			if cut == 0 {
				break
			}
			speculations = append(speculations, len(blocks))
			blocks = append(blocks, bril.Block{Name: rest.Name, HasLabel: rest.HasLabel, Instrs: rest.Instrs[:cut], Successors: []int{len(blocks) + 1}})
			rest = bril.Block{Name: written[i].Name + "+" + strconv.Itoa(len(blocks)-first[i]), Instrs: rest.Instrs[cut:]}
		}
		last[i], rest.Successors = len(blocks), nil
		blocks = append(blocks, rest)
	}
	for i, block := range written {
		for _, to := range block.Successors {
			blocks[last[i]].Successors = append(blocks[last[i]].Successors, first[to])
		}
	}
	return blocks, speculations
}

// recoveriesOf returns the targets of the guards that can undo the speculate at the end of a block.
func recoveriesOf(blocks []bril.Block, start, maxDepth int) (targets []int) {
	type state struct{ block, depth int }
	seen := map[state]bool{}
	for work := []state{{start + 1, 1}}; len(work) > 0; {
		s := work[len(work)-1]
		block := blocks[s.block]
		work = work[:len(work)-1]
		if seen[s] || s.depth > maxDepth+1 || slices.ContainsFunc(block.Instrs, func(in bril.Instr) bool { return in.Op == bril.OpCommit }) {
			continue
		}
		seen[s] = true
		for i, next := range block.Successors {
			switch aborts := i == 1 && endsWith(block, bril.OpGuard); {
			case aborts && s.depth == 1:
				targets = append(targets, next)
			case aborts:
				work = append(work, state{next, s.depth - 1})
			case endsWith(block, bril.OpSpeculate):
				work = append(work, state{next, s.depth + 1})
			default:
				work = append(work, state{next, s.depth})
			}
		}
	}
	return targets
}
