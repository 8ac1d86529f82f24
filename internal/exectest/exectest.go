// Package exectest owns the running of other programs in tests.
package exectest

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// patience only ends a miscompiled loop.
const patience = 5 * time.Minute

// Setting is a program's directory and standard input.
type Setting struct{ Directory, Input string }

// Run returns a program's standard output and standard error, and fails the test if the program does.
func (s Setting) Run(t testing.TB, name string, args ...string) (output, messages string) {
	t.Helper()
	deadline, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var out, errors strings.Builder
	command := exec.CommandContext(deadline, name, args...)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = s.Directory, strings.NewReader(s.Input), &out, &errors
	if err := command.Run(); err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, &out, &errors)
	}
	return out.String(), errors.String()
}

// Output is Run for the standard output alone.
func (s Setting) Output(t testing.TB, name string, args ...string) string {
	t.Helper()
	output, _ := s.Run(t, name, args...)
	return output
}

// Printed runs a program without input, and returns its standard output followed by its standard error.
func Printed(t testing.TB, name string, args ...string) string {
	t.Helper()
	output, messages := Setting{}.Run(t, name, args...)
	return output + messages
}

// Output runs a program without input, and returns its standard output.
func Output(t testing.TB, name string, args ...string) string {
	t.Helper()
	return Setting{}.Output(t, name, args...)
}
