package calibrate

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/model"
)

func plan(t *testing.T, cpu string, mnemonics ...string) *Plan {
	t.Helper()
	m, err := model.Read(cpu, "include "+cpu)
	if err != nil {
		t.Fatal(err)
	}
	p, err := NewPlan(m, mnemonics)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryBenchmarkAssemblesAndLinks(t *testing.T) {
	directory := t.TempDir()
	for name, text := range map[string]string{"harness.c": Harness, "loops.s": plan(t, "znver4").Assembly()} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.Command("gcc", "-O2", "-Wall", "-Werror", "harness.c", "loops.s")
	command.Dir = directory
	if output, err := command.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("gcc: %v\n%.2000s", err, output)
	}
}

func TestOnlyDifferencesAreCorrected(t *testing.T) {
	p := plan(t, "znver3", "vaddpd", "vmulpd")
	var output strings.Builder
	for i, b := range p.benchmarks {
		cycles := b.expected * 1.03
		if b.form.String() == "vaddpd y,y,y" {
			cycles *= 2
		}
		for _, noise := range []float64{1, 1.01, 3, 0.99, 1} {
			fmt.Fprintln(&output, i, cycles*noise*float64(b.repeats()*len(b.instances)))
		}
	}
	result, err := p.Correct(output.String(), "include znver3")
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.Read("corrected", result.Model)
	if err != nil {
		t.Fatal(err)
	}
	cost, _ := m.Cost(machine.Form{Mnemonic: "vaddpd", Operands: "y,y,y"})
	if got := m.FormatCost(cost); got != "cost latency=6 slots=1 ports=FP2|FP3:2" || !strings.HasSuffix(m.Checked, "1 of 8 measured instruction forms corrected") {
		t.Errorf("got %s from:\n%s", got, result.Model)
	}
	if _, err := p.Correct("0 288\n", ""); err == nil {
		t.Error("one quiet block passed for a measurement")
	}
}
