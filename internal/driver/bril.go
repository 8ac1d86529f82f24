package driver

import (
	"strings"

	"github.com/whet-compiler/whet/internal/bril"
)

// ReadBril parses a file, or standard input, in either of Bril's forms. It
// needs no session, and so works on any machine.
func ReadBril(streams Streams, path string) (*bril.Program, error) {
	var text string
	var err error
	if path == StandardStream {
		text, err = readText(streams.In, 0)
	} else {
		text, err = readFile(path)
	}
	name := Input{Path: path}.Name()
	if err != nil {
		return nil, problem("cannot read %s: %v", name, cause(err))
	}
	return bril.Read(name, text)
}

// LinkBril is ReadBril, with the program's imports sought in the directories. It
// refuses empty input, which is what a failed command leaves in a pipe.
func LinkBril(streams Streams, path string, directories []string) (*bril.Program, error) {
	p, err := ReadBril(streams, path)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(p.Source.Text) == "" {
		return nil, problem("%s is empty", p.Source.Name)
	}
	return bril.Link(p, directories)
}

// loadBril returns an input with its imports linked in. It does not check it.
func (s *Session) loadBril(input Input) (*bril.Program, error) {
	text, err := s.read(input)
	if err != nil {
		return nil, err
	}
	return s.linkBril(input.Name(), text)
}

func (s *Session) linkBril(name, text string) (*bril.Program, error) {
	p, err := bril.Read(name, text)
	if err != nil {
		return nil, err
	}
	return s.linkImports(p)
}

// linkImports counts the imported files among the inputs, which no output may replace.
func (s *Session) linkImports(p *bril.Program) (*bril.Program, error) {
	linked, err := bril.Link(p, s.options.IncludeDirectories())
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.imports = append(s.imports, linked.ImportedFiles...)
	return linked, nil
}

// IncludeDirectories returns the directories that -I names.
func (o *Options) IncludeDirectories() (directories []string) {
	for _, flag := range o.FrontEndFlags {
		if directory, ok := strings.CutPrefix(flag, "-I"); ok {
			directories = append(directories, directory)
		}
	}
	return directories
}
