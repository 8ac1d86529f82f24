package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestExamples(t *testing.T) { runPrograms(t, "../../examples") }

func TestCorpus(t *testing.T) {
	const directory = "../../../shared/corpus/programs"
	if _, err := os.Stat(directory); err != nil || testing.Short() {
		t.Skip("needs ../shared, and more time than -short allows")
	}
	runPrograms(t, directory)
}

// runPrograms checks that each program prints its .out at both levels, for the oldest processor and this one.
func runPrograms(t *testing.T, directory string) {
	t.Parallel()
	sources, err := filepath.Glob(filepath.Join(directory, "*.c*"))
	if err != nil || len(sources) == 0 {
		t.Fatalf("no programs in %s: %v", directory, err)
	}
	for _, source := range sources {
		for _, level := range []string{"-O0", "-O2"} {
			for _, cpu := range []string{"x86-64-v3", "native"} {
				t.Run(filepath.Base(source)+"/"+level+"/"+cpu, func(t *testing.T) {
					t.Parallel()
					runProgram(t, source, "run", "--verify", level, "--cpu", cpu, source)
				})
			}
		}
	}
}

func runProgram(t *testing.T, source string, args ...string) {
	want, err := os.ReadFile(strings.TrimSuffix(source, filepath.Ext(source)) + ".out")
	if err != nil {
		t.Fatal(err)
	}
	// A miscompiled loop may never end.
	deadline, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var messages bytes.Buffer
	command := exec.CommandContext(deadline, "whet", args...)
	command.Stderr = &messages
	if got, err := command.Output(); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%v: %v\n%s\ngot:\n%s\nwant:\n%s", command, err, &messages, got, want)
	}
}

// TestStreamcluster runs host IR from CUDA 10, whose fat binary holds unoptimized PTX.
func TestStreamcluster(t *testing.T) {
	t.Parallel()
	directory, _ := filepath.Abs("../../../shared/corpus/streamcluster")
	for _, size := range []string{"tiny", "small"} {
		args, err := os.ReadFile(filepath.Join(directory, size+".args"))
		if err != nil {
			t.Skip("needs ../shared")
		}
		command := exec.CommandContext(t.Context(), "whet", "run", "--verify", filepath.Join(directory, "streamcluster.ll"), "--")
		command.Args, command.Dir = append(command.Args, strings.Fields(string(args))...), t.TempDir()
		messages, err := command.CombinedOutput()
		got, _ := os.ReadFile(filepath.Join(command.Dir, "output.txt"))
		if want, _ := os.ReadFile(filepath.Join(directory, size+".expected")); err != nil || len(got) == 0 || !bytes.Equal(got, want) {
			t.Errorf("%s: output.txt is not as expected: %v\n%s", size, err, messages)
		}
	}
}
