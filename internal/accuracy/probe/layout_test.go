package probe

import (
	"os/exec"
	"strings"
	"testing"
)

func TestRuntimeCompilesWithoutWarnings(t *testing.T) {
	command := exec.Command("cc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-x", "c", "-")
	command.Stdin = strings.NewReader(Runtime())
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
