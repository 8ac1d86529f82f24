package driver

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/cover/lcov"
)

// Coverage is what one run of a program counted.
type Coverage struct {
	counts.Total
	Trace lcov.Trace
	Ending
	// Objects hold the optimizer's remarks.
	Objects []Result
}

// Cover compiles a program with counters and runs it. The counts are there however the run ends.
func (s *Session) Cover(inputs []Input, args []string, streams Streams) (*Coverage, error) {
	if s.executable != nil {
		return nil, problem("%s is an executable, and coverage needs its source", inputs[0].Path)
	}
	if err := s.CheckHost(); err != nil {
		return nil, err
	}
	directory, err := s.scratchPath("")
	if err == nil {
		directory, err = filepath.Abs(directory)
	}
	if err != nil {
		return nil, err
	}
	tasks, coverage := Tasks(inputs), new(Coverage)
	for i := range tasks {
		tasks[i].countsPath = directory + "/"
	}
	if coverage.Objects, err = s.Compile(tasks, ToObject); err != nil {
		return nil, err
	}
	if err := s.startCounts(tasks, coverage.Objects); err != nil {
		return nil, err
	}
	program, err := s.LinkProgram(inputs, coverage.Objects, args)
	if err != nil {
		return nil, err
	}
	// Objects and libraries that `whet cc --coverage` has made count there too.
	command := program.command(streams)
	command.Env = append(command.Env, counts.DirectoryVariable+"="+directory)
	if coverage.Ending, err = s.runToEnd(command, func() {}); err != nil {
		return nil, err
	}
	s.sayIfKilled(program, coverage.Ending)
	if _, err := addCounts(&coverage.Total, directory); err != nil {
		return nil, err
	}
	if len(coverage.Paths()) == 0 {
		return nil, problem("the program has no source to count").WithHint("name its sources, or objects that `whet cc --coverage` has made")
	}
	return coverage, coverage.AddTo(&coverage.Trace)
}

// addCounts adds a file of counts, or all those in and below a directory.
func addCounts(total *counts.Total, root string) (found bool, err error) {
	if !isFile(root) {
		root += "/" // which follows a link
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		var contents []byte
		if err == nil && (entry.IsDir() || !strings.HasSuffix(path, counts.Extension)) {
			return nil
		} else if err == nil {
			contents, err = os.ReadFile(path)
		}
		if err != nil {
			return problem("cannot read %s: %v", path, cause(err))
		}
		found = true
		return total.Add(path, contents)
	})
	return found, err
}

// holdsCounts reports whether a path among tracefiles is for addCounts.
func holdsCounts(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || strings.HasSuffix(path, counts.Extension))
}

// readCounts adds to a trace what programs built with --coverage have counted.
func readCounts(trace *lcov.Trace, paths []string) error {
	var total counts.Total
	for _, path := range paths {
		if found, err := addCounts(&total, path); err != nil {
			return err
		} else if !found {
			return problem("%s is a directory without counts", path).WithHint("compile with `whet cc --coverage`, or name the tracefiles in it")
		}
	}
	if err := total.CheckSources(); err != nil {
		return err
	}
	return total.AddTo(trace)
}

// countBeside has tasks count in files that are named after their outputs, if the session is for coverage.
func (s *Session) countBeside(tasks []Task, outputOf func(task int) string, isLinked bool) (err error) {
	if !s.options.Coverage {
		return nil
	}
	for i, task := range tasks {
		stem, source := outputOf(i), filepath.Base(task.Path)
		if info, statError := os.Stat(stem); stem == StandardStream || statError == nil && !info.Mode().IsRegular() {
			stem, tasks[i].leavesNoCounts = task.Stem(), true
		}
		if isLinked {
			if slices.ContainsFunc(tasks[:i], func(other Task) bool { return filepath.Base(other.Path) == source }) {
				source += "." + strconv.Itoa(i)
			}
			stem += "-" + source
		}
		// The directory is resolved first, since ".." must not cancel a link.
		directory, name := filepath.Split(stem)
		if directory, err = filepath.EvalSymlinks(directory + "."); err == nil {
			directory, err = filepath.Abs(directory)
		}
		if err != nil {
			return problem("cannot write %s: %v", outputOf(i), cause(err))
		}
		tasks[i].countsPath = filepath.Join(directory, name+counts.Extension)
	}
	return nil
}

// startCounts writes each task's file of counts anew, which discards those of an earlier build.
func (s *Session) startCounts(tasks []Task, results []Result) error {
	for i, task := range tasks {
		if header := results[i].countsHeader; header != nil && !task.leavesNoCounts {
			if err := s.Write(header.Path(task.countsPath), header.EmptyFile()); err != nil {
				return err
			}
		}
	}
	return nil
}
