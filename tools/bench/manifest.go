package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// program is an entry of a manifest. Its paths start from the manifest's directory.
type program struct {
	Name    string   `json:"name"`
	Sources []string `json:"sources"`
	// Flags go to both compilers, and Link to the linker.
	Flags       []string   `json:"flags"`
	Link        []string   `json:"link"`
	CompileOnly bool       `json:"compile_only"`
	Workloads   []workload `json:"workloads"`

	directory string
}

// workload is one way to run a program.
type workload struct {
	Name      string   `json:"name"`
	Args      []string `json:"args"`
	Directory string   `json:"directory"`
}

// readManifest returns the chosen programs, with every default filled in.
func readManifest(path string, chosen *regexp.Regexp) ([]program, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var all, programs []program
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&all); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, p := range all {
		if len(p.Sources) == 0 {
			return nil, fmt.Errorf("%s: program %d has no sources", path, i+1)
		}
		p.complete(filepath.Dir(path))
		if chosen.MatchString(p.Name) {
			programs = append(programs, p)
		}
	}
	if len(programs) == 0 {
		return nil, fmt.Errorf("%s: no program to time", path)
	}
	return programs, nil
}

func (p *program) complete(directory string) {
	p.directory = directory
	first := filepath.Base(p.Sources[0])
	p.Name = cmp.Or(p.Name, strings.TrimSuffix(first, filepath.Ext(first)))
	if len(p.Workloads) == 0 {
		p.Workloads = []workload{{}}
	}
	for i := range p.Workloads {
		w := &p.Workloads[i]
		w.Name = strings.TrimSpace(p.Name + " " + cmp.Or(w.Name, strings.Join(w.Args, " ")))
		if !filepath.IsAbs(w.Directory) {
			w.Directory = filepath.Join(directory, w.Directory)
		}
	}
}
