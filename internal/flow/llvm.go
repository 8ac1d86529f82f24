package flow

import (
	"slices"
	"strconv"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/llvm"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// FromLLVM prepares a function whose variables are its values.
func FromLLVM(outline *llvm.Outline) *Function {
	f := &Function{Name: outline.Name}
	for _, name := range outline.Params {
		f.Params = append(f.Params, f.variable(name, "%"))
	}
	for _, block := range outline.Blocks {
		made := Block{Name: block.Name, Successors: distinct(block.Successors)}
		for i := range block.Statements {
			made.Instrs = append(made.Instrs, f.llvmInstr(outline.Func, &block.Statements[i]))
		}
		f.Blocks = append(f.Blocks, made)
	}
	for suffix, name := 1, "entry"; f.Blocks[0].Name == ""; suffix++ {
		if !slices.ContainsFunc(f.Blocks, func(b Block) bool { return b.Name == name }) {
			f.Blocks[0].Name = name
		}
		name = "entry." + strconv.Itoa(suffix)
	}
	return f
}

func (f *Function) llvmInstr(owner *ir.Func, s *llvm.Statement) Instr {
	made := Instr{Text: s.Text, dest: none}
	if s.Opcode == "phi" {
		made.dest, made.inputs = f.variable(s.Name, "%"), []phiInput{}
		for _, operand := range s.Operands {
			made.inputs = append(made.inputs, f.llvmPhiInput(operand))
		}
		return made
	}
	for _, operand := range s.Operands {
		made.uses = append(made.uses, f.variable(operand.Name, "%"))
	}
	if s.Name == "" {
		return made
	}
	made.dest = f.variable(s.Name, "%")
	switch s.Opcode {
	case "alloca", "load", "atomicrmw", "cmpxchg", "va_arg", "landingpad", "invoke", "call", "tail", "notail", "musttail":
	default:
		made.expression = &expression{s.Operation, made.uses}
		made.evaluate = func(values []constant) constant { return evaluateLLVM(owner, s, values) }
	}
	return made
}

func (f *Function) llvmPhiInput(operand llvm.Operand) phiInput {
	if operand.Name != "" {
		return phiInput{from: operand.From, variable: f.variable(operand.Name, "%")}
	}
	value := numberOf(operand.Value)
	isUndefined := operand.Value != nil && operand.Value.Op == ir.OpUndef
	return phiInput{from: operand.From, variable: none, constant: value, isOpaque: value == nil && !isUndefined}
}

// number is a scalar constant of the IR.
type number struct{ *ir.Value }

// numberOf returns nil for any other value.
func numberOf(v *ir.Value) constant {
	if v == nil || v.Op != ir.OpConst || v.Type.IsVector() {
		return nil
	}
	if _, isReadable := v.FloatConst(); v.Type.IsFloat() && !isReadable {
		return nil
	}
	return number{v}
}

func (n number) String() string {
	switch x, isFloat := n.FloatConst(); {
	case isFloat:
		return bril.FloatLiteral(x).String()
	case n.Type == ir.I1:
		return strconv.FormatBool(n.Aux != 0)
	case n.Type == ir.Ptr && n.Aux == 0:
		return "null"
	}
	return strconv.FormatInt(n.Aux, 10)
}

// evaluateLLVM folds the instructions that a statement became.
func evaluateLLVM(owner *ir.Func, s *llvm.Statement, values []constant) constant {
	known := map[*ir.Value]*ir.Value{}
	for i, operand := range s.Operands {
		known[operand.Value] = values[i].(number).Value
	}
	valueOf := func(v *ir.Value) *ir.Value {
		if value, ok := known[v]; ok {
			return value
		}
		return v
	}
	for _, v := range s.Instructions {
		args := make([]*ir.Value, v.NumArgs())
		for i := range args {
			if args[i] = valueOf(v.Arg(i)); !args[i].IsNumber() {
				return nil
			}
		}
		if known[v] = simplify.FoldIn(owner, v, args...); known[v] == nil {
			return nil
		}
	}
	return numberOf(valueOf(s.Result))
}
