package source_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/whet-compiler/whet/internal/cli"
	"github.com/whet-compiler/whet/internal/exectest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"whet": func() { os.Exit(cli.Main(os.Args)) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// Without a cache, every link would compile the runtime.
			cache, err := os.UserCacheDir()
			env.Setenv("XDG_CACHE_HOME", cache)
			env.Setenv("WHET_CLANG", os.Getenv("WHET_CLANG"))
			return err
		},
	})
}

func whet(t *testing.T, args ...string) (output, messages string) {
	t.Helper()
	return exectest.Setting{}.Run(t, "whet", args...)
}

func expectOutput(t *testing.T, source string, options ...string) (messages string) {
	t.Helper()
	want, err := os.ReadFile(strings.TrimSuffix(source, ".cu") + ".out")
	if err != nil {
		t.Fatal(err)
	}
	got, messages := whet(t, append([]string{"run", "--verify", source}, options...)...)
	if got != string(want) {
		t.Errorf("%s with %v printed:\n%s\nwant:\n%s", source, options, got, want)
	}
	return messages
}

func TestCorpus(t *testing.T) {
	sources, _ := filepath.Glob("../../../../shared/corpus/cuda/*.cu")
	if len(sources) == 0 {
		t.Skip("needs ../shared")
	}
	for _, source := range sources {
		if remarks := expectOutput(t, source, "--remarks"); !strings.Contains(remarks, "kernel vectorized") {
			t.Errorf("%s is not vectorized:\n%s", source, remarks)
		}
	}
}

// TestLanguage runs kernels whose results the host works out for itself.
// Those named scalar_* must be the only ones that are not vectorized.
func TestLanguage(t *testing.T) {
	const source = "testdata/language.cu"
	for line := range strings.Lines(expectOutput(t, source, "--remarks")) {
		if strings.HasSuffix(line, "[kernel]\n") && strings.Contains(line, "in scalar_") != strings.Contains(line, "not vectorized") {
			t.Error(line)
		}
	}
	expectOutput(t, source, "-O0")
	expectOutput(t, source, "--check")
}
