package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/cover/lcov"
)

func TestMergeAgreesWithLcov(t *testing.T) {
	if version, err := exec.Command("lcov", "--version").Output(); err != nil {
		t.Fatal(err)
	} else if !strings.Contains(string(version), "version 1.") {
		t.Skip("lcov 2 writes other records for the same counts")
	}
	t.Chdir(t.TempDir())
	inputs := [2]string{"first.info", "second.info"}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(generate("project", inputs, 200_000))
	var trace lcov.Trace
	for _, path := range inputs {
		text, err := os.ReadFile(path)
		check(err)
		check(trace.Read(path, strings.NewReader(string(text))))
	}
	merged, err := os.Create("whet.info")
	check(err)
	check(trace.Write(merged))
	check(merged.Close())
	_, err = measure("lcov", lcovMerge(inputs[0], inputs[1], "lcov.info"))
	check(err)
	check(checkSameRecords("whet.info", "lcov.info"))
	if checkSameRecords("first.info", "second.info") == nil {
		t.Error("different files pass for the same")
	}
}
