package driver

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
)

// ErrReported means that a tool failed and has already said why.
var ErrReported = errors.New("a tool reported an error")

// UsageError is a wrong command line, as opposed to bad input or a failed job.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }

// Usagef returns a UsageError with a formatted message.
func Usagef(format string, args ...any) error {
	return UsageError{problem(format, args...)}
}

// problem returns a diagnostic that has no position.
func problem(format string, args ...any) *diag.Error {
	return &diag.Error{Message: fmt.Sprintf(format, args...)}
}

// cause strips the operation and paths from a file error, for messages that name the file themselves.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		return linkError.Err
	}
	return err
}

// quoteSource adds the source line to a diagnostic that has only its position.
func quoteSource(err error) error {
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok || failure.Line == 0 || failure.SourceLine != "" {
		return err
	}
	// The position comes from the input's debug information, and may name anything.
	if info, statError := os.Stat(failure.File); statError != nil || !info.Mode().IsRegular() {
		return err
	}
	text, _ := readFile(failure.File) // without the text, the position still serves
	number := 0
	for line := range strings.Lines(diag.TrimBOM(text)) {
		if number++; number == failure.Line {
			failure.SourceLine = strings.TrimRight(line, "\r\n")
			break
		}
	}
	return err
}
