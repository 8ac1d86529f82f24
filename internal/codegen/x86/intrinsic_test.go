package x86_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/exectest"
)

var (
	intrinsicCall = regexp.MustCompile(`call ([^@]+) @(llvm\.x86\.[\w.]+)\((.*)\)`)
	localName     = regexp.MustCompile(`%[\w.]+`)
	// These are the parts of AVX-512 that the table leaves out, and sums of masks that arrive in pieces.
	leftOut = regexp.MustCompile(`fp16|bf16|vp2intersect|shufbitqmb|broadcastm|kadd\.[dq]|(compress|expand)\.v\d+i(8|16)`)
)

// No processor is needed: each AVX-512 intrinsic that clang's headers use is
// called alone, and must compute the same term as it does under llc.
func TestAVX512AgainstLLC(t *testing.T) {
	headers := exectest.Output(t, "clang-19", "-march=icelake-server", "-w", "-mamx-int8", "-femit-all-decls", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o-", "testdata/avx512.c")
	var calls []string
	var module strings.Builder
	for _, match := range intrinsicCall.FindAllStringSubmatch(headers, -1) {
		result, name, args := match[1], match[2], localName.ReplaceAllString(match[3], "%")
		call := fmt.Sprintf("%s @%s(%s)", result, name, args)
		if strings.Contains(name, "avx512") && !leftOut.MatchString(name) && !slices.Contains(calls, call) {
			module.WriteString(wrap(len(calls), result, name, args))
			calls = append(calls, call)
		}
	}
	text, err := compile(module.String(), "icelake-server", codegen.Options{Assembly: true})
	if err != nil {
		t.Fatal(err)
	}
	got := terms(t, string(text))
	want := terms(t, exectest.Setting{Input: module.String()}.Output(t, "llc-19", "-mtriple=x86_64-linux-gnu", "-mcpu=icelake-server"))
	if len(calls) < 400 || len(got) != len(calls) || len(want) != len(calls) {
		t.Fatalf("%d calls became %d and %d functions", len(calls), len(got), len(want))
	}
	for i, call := range calls {
		if got[i] != want[i] {
			t.Errorf("%s\nwhet: %s\nllc:  %s", call, got[i], want[i])
		}
	}
}

// wrap returns a function that passes its parameters to an intrinsic. Masks come and go as integers.
func wrap(number int, result, name, args string) string {
	var params, passed []string
	var body strings.Builder
	asInteger := func(t string) (string, bool) {
		lanes, isMask := strings.CutSuffix(t, " x i1>")
		return "i" + lanes[1:], isMask
	}
	for i, arg := range strings.SplitAfter(args, "%") {
		if split := max(0, strings.LastIndex(arg, ", ")+1); strings.HasSuffix(arg, "%") {
			t := strings.TrimSpace(arg[split : len(arg)-1])
			if integer, isMask := asInteger(t); isMask {
				params = append(params, fmt.Sprintf("%s %%bits%d", integer, i))
				fmt.Fprintf(&body, "%%a%d = bitcast %s %%bits%[1]d to %[3]s\n", i, integer, t)
			} else {
				params = append(params, fmt.Sprintf("%s %%a%d", t, i))
			}
			arg += fmt.Sprint("a", i)
		}
		passed = append(passed, arg)
	}
	call := fmt.Sprintf("call %s @%s(%s)", result, name, strings.Join(passed, ""))
	switch integer, isMask := asInteger(result); {
	case result == "void":
		body.WriteString(call + "\nret void")
	case isMask:
		fmt.Fprintf(&body, "%%r = %s\n%%bits = bitcast %s %%r to %s\nret %[3]s %%bits", call, result, integer)
		result = integer
	default:
		fmt.Fprintf(&body, "%%r = %s\nret %s %%r", call, result)
	}
	return fmt.Sprintf("define %s @f%d(%s) {\n%s\n}\n", result, number, strings.Join(params, ", "), &body)
}

var (
	functionBody = regexp.MustCompile(`(?ms)^f\d+:(.*?)^\s*retq?\b`)
	instruction  = regexp.MustCompile(`(?m)^\t([a-z][^#\n]*)`)
	// These only carry a value or a mask along, or make a constant.
	carrier = regexp.MustCompile(`^(VMOV(APS|APD|DQA|DQA64|D|Q)|KMOV.|MOV|MOVZX|AND|KSHIFT..)$`)
	idiom   = regexp.MustCompile(`^(VP?XOR.*|XOR|KXNOR.|VZEROUPPER)$`)
)

// terms runs each function symbolically, and returns what its last real instruction computes.
func terms(t *testing.T, assembly string) (all []string) {
	for _, body := range functionBody.FindAllStringSubmatch(assembly, -1) {
		values, last := map[isa.Reg]string{}, ""
		for _, line := range instruction.FindAllStringSubmatch(body[1], -1) {
			inst, err := isa.Parse(line[1], func(string) int32 { return 0 })
			if err != nil {
				t.Fatal(err)
			}
			switch name, out, source := inst.Op.String(), inst.Args[0].Reg, inst.Args[1]; {
			case idiom.MatchString(name):
				values[out] = "constant"
			case carrier.MatchString(name) && source.Kind == isa.Imm && name == "AND":
			case carrier.MatchString(name) && source.Kind != isa.Imm && source.Kind != isa.Mem:
				values[out] = valueOf(values, source.Reg)
			case carrier.MatchString(name):
				values[out] = "constant"
			default:
				last = term(values, inst)
				values[out] = last
			}
		}
		all = append(all, last)
	}
	return all
}

func valueOf(values map[isa.Reg]string, r isa.Reg) string {
	if value, ok := values[r]; ok || r == isa.NoReg {
		return value
	}
	return fmt.Sprint("r", r)
}

// term spells equivalent instructions alike.
func term(values map[isa.Reg]string, inst isa.Inst) string {
	form, name := isa.Lookup(&inst), inst.Op.String()
	var parts []string
	for i, o := range inst.Args[:inst.N] {
		switch {
		case o.Kind == isa.Imm:
			parts = append(parts, fmt.Sprint(uint8(o.Value)))
		case o.Kind == isa.Mem:
			parts = append(parts, fmt.Sprintf("[%s+%s:%d*%d]", valueOf(values, o.Reg), valueOf(values, o.Index), inst.IndexSize, o.Scale))
		case form.Role(&inst, i)&isa.Read != 0:
			parts = append(parts, fmt.Sprintf("%s:%d", valueOf(values, o.Reg), o.Size))
		default:
			parts = append(parts, fmt.Sprint("_:", o.Size))
		}
	}
	switch {
	case strings.Contains(name, "213"):
		name, parts = strings.Replace(name, "213", "231", 1), []string{parts[2], parts[0], parts[1]}
	case strings.HasPrefix(name, "VPERMT2"):
		name, parts = strings.Replace(name, "T2", "I2", 1), []string{parts[1], parts[0], parts[2]}
	}
	if strings.Contains(name, "231") {
		slices.Sort(parts[1:])
	}
	name = strings.NewReplacer("VPERMPS", "VPERMD", "VPERMPD", "VPERMQ", "VROUND", "VRNDSCALE").Replace(name)
	return fmt.Sprintf("%s%v mask=%s prefix=%#x cond=%s", name, parts, valueOf(values, inst.Mask), inst.Prefix, inst.Cond)
}
