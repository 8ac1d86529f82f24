package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestCampaign(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("running needs x86-64 Linux")
	}
	whet := filepath.Join(t.TempDir(), "whet")
	if output, err := exec.Command("go", "build", "-o", whet, "../../cmd/whet").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for part, count := range map[string]string{"csmith": "4", "loops": "75", "matrices": "40", "lanes": "25", "carried": "25", "signatures": "90", "exceptions": "2"} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			err := run([]string{"-whet", whet, "-keep", t.TempDir(), "-only", part, "-count", count}, &out)
			if err != nil || !regexp.MustCompile(`^`+part+`: [1-9]\d* passed`).MatchString(out.String()) {
				t.Errorf("%v\n%sRepeat it with: make fuzz FUZZFLAGS='-only %s -count %s'", err, &out, part, count)
			}
		})
	}
}

func TestWrongOutputIsKeptAndReproduces(t *testing.T) {
	var out strings.Builder
	c := campaign{keep: filepath.Join(t.TempDir(), "it's kept"), whet: "it's whet", firstSeed: 7, count: 1, jobs: 1, out: &out}
	prints := func(lines string) string {
		return `printf '#!/bin/sh\necho ` + strings.ReplaceAll(lines, " ", "; echo ") + `' > program && chmod +x program`
	}
	g := generator{name: "echo", batch: 3, prepare: prints("a b c"), builds: []build{{prints("a x c"), prints("a y c")}}}
	if err := c.run(g); err != nil || out.String() != "echo: 2 passed, 1 skipped (seeds 7 to 7)\n" {
		t.Errorf("with a line that the witness disputes: %v\n%s", err, &out)
	}
	g.builds = append(g.builds, build{prints("a x z"), prints("a y c")})
	script := filepath.Join(c.keep, "echo-7", "reproduce.sh")
	if err := c.run(g); err == nil || !strings.Contains(out.String(), `it lacks "c\n"`) || !strings.Contains(out.String(), script) {
		t.Fatalf("with a line that it does not: %v\n%s", err, &out)
	}
	if err := os.Remove(filepath.Join(c.keep, "echo-7", "program")); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("sh", script).Output(); err == nil || !strings.Contains(string(output), "> z") {
		t.Errorf("the script gave %v\n%s", err, output)
	}
}
