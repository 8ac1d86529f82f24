package predict

import (
	"cmp"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func sharedPath(t *testing.T, path string) string {
	path = filepath.Join("../../../../shared", path)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("%s is not here", path)
	}
	return path
}

// heldBack are the kernels whose measurements were not looked at while the models and the simulator were made.
var heldBack = strings.Fields("blur8 countbyte divide histogram horner moments narrow sum32 sumdiff")

var (
	measuredCPU    = flag.String("model", "znver4", "the processor on which the loops were measured")
	measuredCycles = flag.String("cycles", "", "a table of loops and their cycles, in place of the corpus's own")
)

func TestErrorAgainstHardware(t *testing.T) {
	directory, m := sharedPath(t, "corpus/loops"), readModel(t, "include "+*measuredCPU)
	table := readFile(t, cmp.Or(*measuredCycles, filepath.Join(directory, "cycles.tsv")))
	errors := map[string][]float64{}
	for _, line := range strings.Split(strings.TrimSpace(table), "\n")[1:] {
		fields := strings.Fields(line)
		measured, err := strconv.ParseFloat(fields[1], 64)
		if err != nil {
			t.Fatal(err)
		}
		report, err := analyse(m, readFile(t, filepath.Join(directory, fields[0])), false)
		if err != nil {
			t.Fatal(err)
		}
		percent := 100 * (report.Loops[0].Cycles/measured - 1)
		t.Logf("%-26s measured %6.2f, predicted %6.2f, %+5.1f%%", fields[0], measured, report.Loops[0].Cycles, percent)
		errors["all"] = append(errors["all"], math.Abs(percent))
		if kernel, _, _ := strings.Cut(fields[0], "."); slices.Contains(heldBack, kernel) {
			errors["held back"] = append(errors["held back"], math.Abs(percent))
		}
	}
	for set, limit := range map[string]float64{"all": 7, "held back": 10} {
		mean := 0.0
		for _, percent := range errors[set] {
			mean += percent / float64(len(errors[set]))
		}
		if t.Logf("%s: mean error %.1f%% on %d loops", set, mean, len(errors[set])); mean > limit && *measuredCycles == "" {
			t.Errorf("%s: more than %v%%", set, limit)
		}
	}
}

func TestCompilersListings(t *testing.T) {
	// These have instructions that no processor with a model has.
	refused := map[string]string{
		"kernel_aarch64_deps.s": "a.s:10:", "kernel_aarch64_multiple_assignments_a64fx.s": "a.s:11:", "mops_aarch64.s": "a.s:1:", "mops.s": "a.s:1:",
	}
	x86, arm := readModel(t, "include cascadelake"), readModel(t, "include neoverse-v2")
	for _, pattern := range []string{"*.s", "*/*.s"} {
		paths, _ := filepath.Glob(filepath.Join(sharedPath(t, "corpus/asm"), pattern))
		for _, path := range paths {
			_, err := analyse(x86, readFile(t, path), false)
			if err != nil && strings.Contains(err.Error(), "AArch64 assembly") {
				_, err = analyse(arm, readFile(t, path), false)
			}
			if want := refused[filepath.Base(path)]; (err != nil) != (want != "") || err != nil && !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestPastedTextChangesNothing(t *testing.T) {
	var verdicts []string
	for _, path := range []string{"samples/jacobi-pasted.s", "corpus/asm/j2d.s.csx.icc.AVX512.s"} {
		report, err := analyse(readModel(t, "include CSX"), readFile(t, sharedPath(t, path)), false)
		if err != nil {
			t.Fatal(err)
		}
		_, verdict, _ := strings.Cut(report.Text(), "Prediction:")
		verdicts = append(verdicts, verdict)
	}
	if verdicts[0] != verdicts[1] {
		t.Errorf("pasted:%s\nclean:%s", verdicts[0], verdicts[1])
	}
}
