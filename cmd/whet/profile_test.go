package main

import (
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// expectShare is `share FILE FRAMES LOW HIGH`: the folded stacks that hold FRAMES, such as
// `main;work`, must be from LOW to HIGH percent of all. A leading ^ asks for the outermost frames.
func expectShare(script *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 4 {
		script.Fatalf("usage: share file frames low high")
	}
	number := func(text string) float64 {
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		script.Check(err)
		return value
	}
	wanted := ";" + args[1] + ";"
	if frames, isOutermost := strings.CutPrefix(args[1], "^"); isOutermost {
		wanted = "^;" + frames + ";"
	}
	var part, whole float64
	folded := script.ReadFile(args[0])
	for line := range strings.Lines(folded) {
		end := strings.LastIndexByte(line, ' ')
		if whole += number(line[end:]); strings.Contains("^;"+line[:end]+";", wanted) {
			part += number(line[end:])
		}
	}
	if share := 100 * part / whole; !(number(args[2]) <= share && share <= number(args[3])) {
		script.Fatalf("%s has %.1f%% of\n%s", args[1], share, folded)
	}
}
