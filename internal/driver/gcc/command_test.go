package gcc

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/driver"
)

func parse(line string) (*Command, error) { return Parse(strings.Fields(line+" a.c"), false) }

func TestOptions(t *testing.T) {
	type options = driver.Options
	fast := []string{"-ffast-math"}
	for line, want := range map[string]options{
		"":                                    {},
		"-O":                                  {Optimize: true},
		"-O3 -O0":                             {},
		"-g -g0":                              {},
		"-ggdb3 -gno-column-info":             {Debug: true},
		"-fpic":                               {Shared: true},
		"-fPIC -fno-PIC":                      {},
		"-fPIC -fPIE":                         {},
		"-fopenmp -fno-openmp":                {},
		"-ffp-contract=on":                    {},
		"-ffp-contract=fast":                  {Contract: true},
		"-Ofast":                              {Optimize: true, Contract: true, Reassociate: true, FrontEndFlags: fast},
		"-ffp-contract=off -ffast-math":       {Reassociate: true, FrontEndFlags: fast},
		"-ffast-math -fno-fast-math":          {FrontEndFlags: []string{"-ffast-math", "-fno-fast-math"}},
		"-march=haswell -mavx2 -mfma":         {CPU: "haswell"},
		"-mavx512f -march=haswell":            {CPU: "x86-64-v4", FrontEndFlags: []string{"-mavx512f"}},
		"-march=znver4 -mavx512bw":            {CPU: "znver4", FrontEndFlags: []string{"-mavx512bw"}},
		"-I x -D Y -fno-strict-aliasing":      {FrontEndFlags: []string{"-Ix", "-D", "Y", "-fno-strict-aliasing"}},
		"-fno-sanitize=all -fno-split-stack":  {},
		"-fcf-protection=none -mfpmath=sse":   {},
		"-fno-inline-functions -fno-inline":   {FrontEndFlags: []string{"-fno-inline"}},
		"-Wa,--noexecstack -Wl,-z,now -Wall":  {FrontEndFlags: []string{"-Wall"}, AssemblerFlags: []string{"-Wa,--noexecstack"}},
		"-undef -u symbol -export-dynamic -s": {FrontEndFlags: []string{"-undef"}},
	} {
		if want.CPU == "" {
			want.CPU = driver.PortableCPU
		}
		if c, err := parse(line); err != nil {
			t.Errorf("%s: %v", line, err)
		} else if !reflect.DeepEqual(c.options, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", line, c.options, want)
		}
	}
}

func TestRefusalsNameTheFlag(t *testing.T) {
	for flag := range strings.FieldsSeq(`-m32 -mno-sse2 -mno-avx -mfpmath=387 -fsanitize=undefined -pg -fprofile-generate -fcf-protection
		-fno-delete-null-pointer-checks -masm=intel -stdlib=libc++ --target=aarch64-linux-gnu -xfortran -march=pentium4
		-fmade-up -fno-made-up -Obest -emit-llvm`) {
		if _, err := parse(flag); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func TestNoPatternIsListedTwice(t *testing.T) {
	seen := map[string]bool{}
	for _, row := range flagTable() {
		for pattern := range strings.FieldsSeq(row.patterns) {
			if seen[pattern] {
				t.Error(pattern)
			}
			seen[pattern] = true
		}
	}
}

func TestSplitArguments(t *testing.T) {
	got := splitArguments("a\r\n\t'b c'd \"\" \"e\\\"'\" f\\ g\\\\")
	if want := []string{"a", "b cd", "", `e"'`, `f g\`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
