package driver

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// addInputs checks and records the files that the inputs name.
func (s *Session) addInputs(inputs []Input) error {
	s.streamed = map[string]func() (string, error){}
	var failures []error
	for _, path := range inputFiles(inputs) {
		info, err := os.Stat(path)
		read := func() (string, error) { return readFile(path) }
		if path == StandardStream {
			info, err = s.streams.In.Stat()
			read = func() (string, error) { return readText(s.streams.In, 0) }
		}
		switch {
		case err != nil:
			failures = append(failures, problem("cannot read %s: %v", path, cause(err)))
		case info.IsDir():
			failures = append(failures, problem("%s is a directory", path).WithHint("name the files in it"))
		case !info.Mode().IsRegular() || path == StandardStream || path == "/dev/stdin" || path == "/dev/fd/0":
			s.streamed[path] = sync.OnceValues(read)
		}
		s.inputs = append(s.inputs, info)
	}
	return errors.Join(failures...)
}

// inputFiles lists the files that inputs name, with the libraries that -l finds in a -L directory.
func inputFiles(inputs []Input) []string {
	var files, directories, libraries []string
	for _, input := range inputs {
		if input.Language.Kind != LinkerFlag {
			files = append(files, input.Path)
		} else if directory, ok := strings.CutPrefix(input.Path, "-L"); ok {
			directories = append(directories, directory)
		} else if name, ok := strings.CutPrefix(input.Path, "-l:"); ok {
			libraries = append(libraries, name)
		} else if name, ok := strings.CutPrefix(input.Path, "-l"); ok {
			libraries = append(libraries, "lib"+name+".so", "lib"+name+".a")
		}
	}
	for _, library := range libraries {
		for _, directory := range directories {
			if path := filepath.Join(directory, library); isFile(path) {
				files = append(files, path)
				break
			}
		}
	}
	return files
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// asArgument keeps a tool from reading a path as a flag or a response file.
func asArgument(path string) string {
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "@") {
		return "./" + path
	}
	return path
}

// read returns the contents of an input.
func (s *Session) read(input Input) (text string, err error) {
	if read := s.streamed[input.Path]; read != nil {
		text, err = read()
	} else {
		text, err = readFile(input.Path)
	}
	if err != nil {
		return "", problem("cannot read %s: %v", input.Name(), cause(err))
	}
	return text, nil
}

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return readText(file, int(info.Size()))
}

// readText reads to the end, without a second copy if the size is as expected.
func readText(from io.Reader, expectedSize int) (string, error) {
	var text strings.Builder
	text.Grow(expectedSize)
	_, err := io.Copy(&text, from)
	return text.String(), err
}
