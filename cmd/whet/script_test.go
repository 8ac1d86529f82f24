package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/driver"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"whet": main, "whet-cc": main, "whet-c++": main})
}

// TestScripts runs the files in testdata/script. In them, $CLANG is the front
// end, and $TMPDIR must be empty again at the end.
func TestScripts(t *testing.T) {
	clang, err := driver.FindClang()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("CLANG", clang)
			env.Setenv("WHET_CLANG", clang)
			env.Defer(func() {
				if left, _ := os.ReadDir(env.Getenv("TMPDIR")); len(left) > 0 {
					env.T().Fatal("temporary files are left: ", left)
				}
			})
			return nil
		},
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "share": expectShare},
		Condition: hostCondition,
	})
}

// expectStatus is `status N COMMAND...`: exec, for a command that must exit with N.
func expectStatus(script *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		script.Fatalf("usage: status N command [args]")
	}
	status := 0
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	script.Check(err)
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func hostCondition(name string) (bool, error) {
	if name != "avx512" {
		return false, errors.New("unknown condition " + name)
	}
	host, err := x86.LookupCPU(driver.HostCPU)
	return err == nil && host.AVX512, err
}
