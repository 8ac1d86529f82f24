package x86

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	host "golang.org/x/sys/cpu"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// CPU is a processor to compile for. Every one has x86-64-v3: AVX2, FMA, F16C,
// BMI1, BMI2, LZCNT and MOVBE. It implements target.Target.
type CPU struct {
	// Name is LLVM's name for it, which clang's -march takes.
	Name string
	// AVX512 stands for the F, VL, BW, DQ and CD extensions together.
	AVX512 bool
	// VBMI adds permutations of bytes across a whole register.
	VBMI bool
	// FullSpeed512 says that 512-bit instructions do not slow the clock.
	FullSpeed512 bool
	// FastGather says that a gather beats loading the lanes one by one.
	FastGather bool

	readModel sync.Once
	model     *cycleModel
}

// extensions returns the instructions that code for the processor may hold.
func (c *CPU) extensions() isa.Extension {
	switch {
	case c.VBMI:
		return isa.LevelV4 | isa.ExtAVX512VBMI
	case c.AVX512:
		return isa.LevelV4
	}
	return isa.LevelV3
}

// cpuFamilies groups the processors that get the same code.
var cpuFamilies = [...]struct {
	features CPU
	names    string
}{
	{CPU{}, "x86-64-v3 haswell core-avx2 broadwell skylake knl knm gracemont sierraforest grandridge " +
		"clearwaterforest bdver4 znver1 znver2 znver3"},
	{CPU{FastGather: true}, "alderlake raptorlake meteorlake arrowlake arrowlake-s lunarlake pantherlake wildcatlake"},
	{CPU{AVX512: true}, "x86-64-v4 skylake-avx512 skx cascadelake cooperlake"},
	{CPU{AVX512: true, VBMI: true}, "cannonlake icelake-client icelake-server tigerlake rocketlake"},
	{CPU{AVX512: true, VBMI: true, FullSpeed512: true}, "znver4 znver5"},
	{CPU{AVX512: true, VBMI: true, FullSpeed512: true, FastGather: true},
		"sapphirerapids emeraldrapids graniterapids graniterapids-d diamondrapids novalake"},
}

// oldCPUs are LLVM's 64-bit processors that lack part of x86-64-v3.
const oldCPUs = "x86-64 x86-64-v2 nocona core2 penryn bonnell atom silvermont slm goldmont goldmont-plus tremont " +
	"nehalem corei7 westmere sandybridge corei7-avx ivybridge core-avx-i k8 athlon64 athlon-fx opteron k8-sse3 " +
	"athlon64-sse3 opteron-sse3 amdfam10 barcelona btver1 btver2 bdver1 bdver2 bdver3"

// LookupCPU returns the processor that LLVM knows by a name, or for "native"
// the one that whet runs on.
func LookupCPU(name string) (*CPU, error) {
	if name == "native" {
		return nativeCPU()
	}
	for i := range cpuFamilies {
		if family := &cpuFamilies[i]; slices.Contains(strings.Fields(family.names), name) {
			has := &family.features
			return &CPU{Name: name, AVX512: has.AVX512, VBMI: has.VBMI, FullSpeed512: has.FullSpeed512, FastGather: has.FastGather}, nil
		}
	}
	if slices.Contains(strings.Fields(oldCPUs), name) {
		return nil, fmt.Errorf("CPU %q is older than x86-64-v3, the oldest level that whet compiles for", name)
	}
	return nil, fmt.Errorf("unknown CPU %q; the known ones are %s", name, strings.Join(CPUNames(), ", "))
}

func nativeCPU() (*CPU, error) {
	has := &host.X86
	if !has.HasAVX2 || !has.HasFMA || !has.HasBMI1 || !has.HasBMI2 {
		return nil, errors.New("this machine lacks x86-64-v3, the oldest level that whet compiles for; name another with --cpu")
	}
	avx512 := has.HasAVX512F && has.HasAVX512VL && has.HasAVX512BW && has.HasAVX512DQ && has.HasAVX512CD
	return &CPU{
		Name:   "native",
		AVX512: avx512,
		VBMI:   avx512 && has.HasAVX512VBMI,
		// These two first came together in Zen 4 and Sapphire Rapids.
		FullSpeed512: avx512 && has.HasAVX512VBMI && has.HasAVX512BF16,
	}, nil
}
