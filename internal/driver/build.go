package driver

// Build compiles the tasks, which are the inputs that need it, links, and writes the result.
func (s *Session) Build(inputs []Input, tasks []Task, output string, options LinkOptions) ([]Result, error) {
	if s.executable != nil {
		return nil, problem("%s is an executable already", inputs[0].Path).WithHint("`whet run` runs its kernels on this machine")
	}
	if err := s.CheckCompiledOutput(output); err != nil {
		return nil, err
	}
	if err := s.countBeside(tasks, func(int) string { return output }, true); err != nil {
		return nil, err
	}
	objects, err := s.Compile(tasks, ToObject)
	if err != nil {
		return nil, err
	}
	linked, err := s.link(inputs, objects, options)
	if err != nil {
		return nil, err
	}
	if err := s.startCounts(tasks, objects); err != nil {
		return nil, err
	}
	return objects, s.install(output, linked)
}

// BuildEach writes an object or assembly for each task, to output if that is
// set and otherwise under the input's name. If any task fails, it writes nothing.
func (s *Session) BuildEach(tasks []Task, stage Stage, output string) ([]Result, error) {
	if output != "" && len(tasks) > 1 {
		return nil, Usagef("-o names one file, but each of the %d inputs has its own output", len(tasks))
	}
	paths := make([]string, len(tasks))
	writers := map[string]Input{}
	for i, task := range tasks {
		if paths[i] = output; output == "" {
			paths[i] = task.Stem() + choose(stage == ToAssembly, ".s", ".o")
		}
		if other, taken := writers[paths[i]]; taken {
			return nil, problem("%s and %s would both be compiled to %s", other.Name(), task.Name(), paths[i]).
				WithHint("compile them one at a time, with -o")
		}
		writers[paths[i]], tasks[i].keepsFatBinary = task.Input, true
		if err := s.CheckCompiledOutput(paths[i]); err != nil {
			return nil, err
		}
	}
	if err := s.countBeside(tasks, func(i int) string { return paths[i] }, false); err != nil {
		return nil, err
	}
	results, err := s.Compile(tasks, stage)
	if err != nil {
		return nil, err
	}
	if err := s.startCounts(tasks, results); err != nil {
		return nil, err
	}
	for i, result := range results {
		if err := s.Write(paths[i], result.Output); err != nil {
			return nil, err
		}
	}
	return results, nil
}
