package driver

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// maxLinkDepth is how many symbolic links Linux follows in one path.
const maxLinkDepth = 40

// Protect counts more files among the inputs that no output may replace.
func (s *Session) Protect(paths []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			s.imports = append(s.imports, info)
		}
	}
}

// includedExtensions are those of files that are included but never compiled alone.
var includedExtensions = []string{".inc", ".inl", ".ipp", ".tcc", ".tpp", ".def", ".cuh"}

// CheckOutput refuses an output that would replace an input, under any of its names.
func (s *Session) CheckOutput(path string) error {
	info, err := os.Stat(path)
	if path == StandardStream || err != nil {
		return nil
	}
	if info.IsDir() {
		return problem("cannot write %s: it is a directory", path)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, input := range slices.Concat(s.inputs, s.imports) {
		if info.Mode().IsRegular() && os.SameFile(info, input) {
			return problem("the output %s is also an input", path).WithHint("choose another name")
		}
	}
	return nil
}

// CheckCompiledOutput is CheckOutput for a file that is not C. It also refuses
// to replace a source or a header, which an input may include.
func (s *Session) CheckCompiledOutput(path string) error {
	if err := s.CheckOutput(path); err != nil {
		return err
	}
	language, _ := LanguageOf(path)
	if (language.Kind == Source || language.Kind == Header || slices.Contains(includedExtensions, filepath.Ext(path))) && isFile(path) {
		return problem("the output %s would replace a source file", path).WithHint("choose another name")
	}
	return nil
}

// CheckLateOutput is CheckCompiledOutput for the result of a run, which must not be lost for want of a directory.
func (s *Session) CheckLateOutput(path string) error {
	if _, err := os.Stat(path); path != StandardStream && err != nil {
		directory, _ := filepath.Split(path)
		if err := unix.Access(directory+".", unix.W_OK); err != nil {
			return problem("cannot write %s: %v", path, err)
		}
	}
	return s.CheckCompiledOutput(path)
}

// CheckApart refuses a page and a report of which the second would replace the first.
func CheckApart(page, report string) error {
	if page != "" && (page == report || IsSamePlace(page, report)) {
		return Usagef("the page and the report cannot both be written to %s", page)
	}
	return nil
}

// IsSamePlace reports whether two paths lead to one name in one directory, which need not exist yet.
func IsSamePlace(first, second string) bool {
	place := func(path string) (directory os.FileInfo, name string, err error) {
		if path, err = followLinks(path); err != nil {
			return nil, "", err
		}
		parent, name := filepath.Split(path)
		directory, err = os.Stat(parent + ".")
		return directory, name, err
	}
	firstDirectory, firstName, firstError := place(first)
	secondDirectory, secondName, secondError := place(second)
	return firstError == nil && secondError == nil && firstName == secondName && os.SameFile(firstDirectory, secondDirectory)
}

// Write makes a file appear whole or not at all.
func (s *Session) Write(path string, contents []byte) error {
	return s.write(path, 0o666, writing(contents))
}

// Stream is Write for contents that are better not held in memory.
func (s *Session) Stream(path string, produce func(io.Writer) error) error {
	return s.write(path, 0o666, produce)
}

func writing(contents []byte) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := to.Write(contents)
		return err
	}
}

// install is Write for the file that link has made.
func (s *Session) install(path, linked string) error {
	contents, err := os.ReadFile(linked)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the linker only answered a question, such as -Wl,--version
	} else if err != nil {
		return err
	}
	return s.write(path, 0o777, writing(contents))
}

func (s *Session) write(path string, mode fs.FileMode, produce func(io.Writer) error) error {
	if err := s.CheckOutput(path); err != nil {
		return err
	}
	var err error
	switch info, statError := os.Stat(path); {
	case path == StandardStream || statError == nil && isOpenAs(info, s.streams.Out):
		return produce(s.streams.Out)
	case statError == nil && !info.Mode().IsRegular():
		// A device or a pipe must be written to, not replaced.
		var file *os.File
		if file, err = os.OpenFile(path, os.O_WRONLY, mode); err == nil {
			err = fill(file, produce)
		}
	default:
		err = s.replace(path, mode, produce)
	}
	if err != nil {
		return problem("cannot write %s: %v", path, cause(err))
	}
	return nil
}

func isOpenAs(info os.FileInfo, file *os.File) bool {
	open, err := file.Stat()
	return err == nil && os.SameFile(info, open)
}

// replace writes beside the file that path leads to, and renames.
func (s *Session) replace(path string, mode fs.FileMode, produce func(io.Writer) error) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	directory, _ := filepath.Split(path)
	temporary := directory + ".whet-" + rand.Text()
	// Data stays as private, or as shared, as it was. A program is made anew, as a linker would.
	old, err := os.Stat(path)
	keepsMode := err == nil && mode&0o111 == 0
	if keepsMode {
		mode &= old.Mode()
	}
	s.mutex.Lock()
	s.temporaries = append(s.temporaries, temporary)
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	s.mutex.Unlock()
	if err == nil {
		err = fill(file, produce)
	}
	if err == nil && keepsMode {
		err = os.Chmod(temporary, mode)
	}
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return os.Rename(temporary, path)
}

// fill writes a file and closes it.
func fill(file *os.File, produce func(io.Writer) error) error {
	return cmp.Or(produce(file), file.Close())
}

// followLinks returns the file that a write to path would reach, which need not exist.
func followLinks(path string) (string, error) {
	for range maxLinkDepth {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			directory, _ := filepath.Split(path)
			target = directory + target // not Join: ".." must not cancel a linked directory
		}
		path = target
	}
	return "", errors.New("too many levels of symbolic links")
}
