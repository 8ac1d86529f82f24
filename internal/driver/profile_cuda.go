package driver

import (
	"debug/elf"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"
)

// cudaWorker stands in a profile for the runtime's part of a stack that the program did not start.
const cudaWorker = "[CUDA worker]"

// hideCUDAInternals makes the CUDA runtime look like any library, whose inner functions are part of their caller.
func (s *Session) hideCUDAInternals(source *pprof.Profile) error {
	if !slices.ContainsFunc(source.Function, func(f *pprof.Function) bool { return f.SystemName == "whet_run_blocks" }) {
		return nil
	}
	internal, err := s.cudaInternals()
	if err != nil {
		return err
	}
	isInternal := func(l *pprof.Location) bool {
		f := l.Line[len(l.Line)-1].Function
		return f.Filename == "" && internal[f.SystemName]
	}
	function := &pprof.Function{ID: uint64(len(source.Function) + 1), Name: cudaWorker, SystemName: cudaWorker}
	worker := &pprof.Location{ID: uint64(len(source.Location) + 1), Line: []pprof.Line{{Function: function}}}
	source.Function, source.Location = append(source.Function, function), append(source.Location, worker)
	for _, sample := range source.Sample {
		if outermost := len(sample.Location) - 1; outermost >= 0 && isInternal(sample.Location[outermost]) {
			sample.Location[outermost] = worker
		}
		sample.Location = slices.DeleteFunc(sample.Location, isInternal)
	}
	return nil
}

// cudaInternals returns the runtime's functions that are not of CUDA's interface.
func (s *Session) cudaInternals() (map[string]bool, error) {
	path, err := s.cudaRuntime()
	if err != nil {
		return nil, err
	}
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	symbols, err := file.Symbols()
	names := map[string]bool{}
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && !strings.HasPrefix(symbol.Name, "cuda") {
			names[symbol.Name] = true
		}
	}
	return names, err
}
