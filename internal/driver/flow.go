package driver

import (
	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/flow"
	"github.com/whet-compiler/whet/internal/llvm"
)

// FlowFunctions returns the chosen functions of the tasks as they are written.
// A name that an earlier file has taken gets its own file's name before it.
func (s *Session) FlowFunctions(tasks []Task) ([]*flow.Function, error) {
	var chosen []*flow.Function
	taken := map[string]bool{}
	for _, task := range tasks {
		functions, err := s.flowFunctions(task)
		if err != nil {
			return nil, err
		}
		for _, f := range functions {
			if !s.isChosen(f.Name) {
				continue
			}
			if taken[f.Name] {
				f.Name = task.Name() + ":" + f.Name
			}
			taken[f.Name], chosen = true, append(chosen, f)
		}
	}
	if len(chosen) == 0 && s.options.Function != "" {
		return nil, problem("there is no function %s", s.options.Function)
	}
	return chosen, nil
}

func (s *Session) flowFunctions(task Task) (functions []*flow.Function, err error) {
	prepare := flow.FromLLVM
	switch task.Language.Kind {
	case Bril:
		return s.brilFlowFunctions(task.Input)
	case Source:
		prepare = flow.FromSource
	case LLVMText, Bitcode:
	default:
		return nil, problem("`whet flow` reads Bril, LLVM IR, C and C++, and %s is none of them", task.Name())
	}
	text, err := s.irText(s.newUnit(task))
	if err != nil {
		return nil, err
	}
	outlines, err := llvm.ReadOutlines(task.textName(), text)
	for _, outline := range outlines {
		functions = append(functions, prepare(outline))
	}
	return functions, err
}

// brilFlowFunctions leaves out the imported functions, which the user did not name.
func (s *Session) brilFlowFunctions(input Input) (functions []*flow.Function, err error) {
	text, err := s.read(input)
	if err != nil {
		return nil, err
	}
	written, err := bril.Read(input.Name(), text)
	if err != nil {
		return nil, err
	}
	linked, err := s.linkImports(written)
	if err != nil {
		return nil, err
	}
	if err := bril.Check(linked).Err(); err != nil {
		return nil, err
	}
	for _, source := range written.Functions {
		f, err := flow.FromBril(source)
		if err != nil {
			return nil, err
		}
		functions = append(functions, f)
	}
	return functions, nil
}
