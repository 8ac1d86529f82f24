package optimize_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/briltest"
	"github.com/whet-compiler/whet/internal/bril/interp"
	"github.com/whet-compiler/whet/internal/driver"
)

// TestMain gives the tests a cache of their own.
func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "whet-cache-")
	if err == nil {
		err = os.Setenv("XDG_CACHE_HOME", cache)
	}
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(cache) }()
	m.Run()
}

// build returns the path of a program's executable.
func build(t *testing.T, p *bril.Program, optimize bool) string {
	t.Helper()
	language, _ := driver.LanguageNamed("bril")
	inputs := []driver.Input{{Path: filepath.Join(t.TempDir(), "program.json"), Language: language}}
	if err := os.WriteFile(inputs[0].Path, p.JSON(false), 0o600); err != nil {
		t.Fatal(err)
	}
	options := driver.Options{CPU: driver.PortableCPU, Optimize: optimize, Verify: true}
	session, err := driver.NewSession(options, driver.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, inputs)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	executable := strings.TrimSuffix(inputs[0].Path, ".json")
	if _, err := session.Build(inputs, driver.Tasks(inputs), executable, driver.LinkOptions{}); err != nil {
		t.Fatal(err)
	}
	return executable
}

// execute returns what an executable prints, followed by its status if that is not 0.
func execute(executable string, args []string) string {
	output, err := exec.Command(executable, args...).Output()
	if err != nil {
		return fmt.Sprintf("%s%v", output, err)
	}
	return string(output)
}

func compareNative(t *testing.T, p *bril.Program, executable string, argumentLists ...[]string) {
	t.Helper()
	for _, args := range argumentLists {
		var want strings.Builder
		if _, err := interp.Run(p, args, &want); err != nil {
			want.WriteString("exit status 2")
		}
		if got := execute(executable, args); got != want.String() {
			t.Fatalf("with arguments %v, native code gives\n%s\nwant\n%s", args, got, &want)
		}
	}
}

func TestNativeBenchmarks(t *testing.T) {
	for _, c := range briltest.Corpus(t, "benchmarks") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			want, found := c.Expected(".out")
			if !found {
				want, _ = run(t, linked(t, c), c.Args)
			}
			if got := execute(build(t, linked(t, c), true), c.Args); got != want {
				t.Errorf("prints\n%s\nand not\n%s", got, want)
			}
		})
	}
}
