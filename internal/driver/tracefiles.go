package driver

import (
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"strings"

	"github.com/whet-compiler/whet/internal/cover/lcov"
)

// ReadTracefiles adds the files to a trace, in order. They are read as
// streams, and need not be among the inputs that no output may replace. A
// directory stands for the counts that programs built with --coverage keep in it.
func (s *Session) ReadTracefiles(trace *lcov.Trace, paths []string) error {
	var counted []string
	for _, path := range paths {
		if holdsCounts(path) {
			counted = append(counted, path)
		} else if err := s.readTracefile(trace, path); err != nil {
			return err
		}
	}
	return readCounts(trace, counted)
}

func (s *Session) readTracefile(trace *lcov.Trace, path string) error {
	if path == StandardStream {
		return trace.Read(Input{Path: path}.Name(), s.streams.In)
	}
	file, err := os.Open(path)
	if err != nil {
		return problem("cannot read %s: %v", path, cause(err))
	}
	defer func() { _ = file.Close() }()
	return trace.Read(path, file)
}

// WriteTracefile writes a trace whole or not at all, compressed if the path ends in .gz.
func (s *Session) WriteTracefile(path string, trace *lcov.Trace) error {
	if !strings.HasSuffix(path, ".gz") {
		return s.Stream(path, trace.Write)
	}
	return s.Stream(path, func(to io.Writer) error {
		compressed := gzip.NewWriter(to)
		return cmp.Or(trace.Write(compressed), compressed.Close())
	})
}
