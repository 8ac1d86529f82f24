package x86_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/whet-compiler/whet/internal/codegen"
	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/exectest"
	"github.com/whet-compiler/whet/internal/llvm"
	"github.com/whet-compiler/whet/internal/opt"
)

func compile(source, cpuName string, options codegen.Options) (code []byte, err error) {
	if options.CPU, err = x86.LookupCPU(cpuName); err != nil {
		return nil, err
	}
	m, err := llvm.Read("input.ll", source, llvm.Options{})
	if err != nil {
		return nil, err
	}
	if _, err := opt.Run(m, opt.Options{Target: options.CPU, Optimize: options.Optimize, Verify: true}); err != nil {
		return nil, err
	}
	options.Verify = true
	return codegen.Compile(m, options)
}

// Each program must print what it does under clang, at both levels and from clang's optimized IR.
func TestProgramsAgainstClang(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("running needs x86-64 Linux")
	}
	for _, name := range []string{"assembly.c", "intrinsics.c"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			program, object := filepath.Join(dir, "program"), filepath.Join(dir, "program.o")
			clang := func(args ...string) string {
				return exectest.Output(t, "clang-19", append(args, "-march=x86-64-v3", "-maes", "-mpclmul", filepath.Join("testdata", name))...)
			}
			clang("-o", program)
			want := exectest.Output(t, program)
			frontEnd := clang("-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o-")
			for i, source := range []string{frontEnd, frontEnd, clang("-O2", "-S", "-emit-llvm", "-o-")} {
				code, err := compile(source, "x86-64-v3", codegen.Options{Optimize: i > 0})
				if err == nil {
					err = os.WriteFile(object, code, 0o644)
				}
				if err != nil {
					t.Fatal(err)
				}
				exectest.Output(t, "cc", object, "-o", program)
				if got := exectest.Output(t, program); got != want {
					t.Errorf("build %d:\n%s", i, diff.Diff("clang", []byte(want), "whet", []byte(got)))
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for body, want := range map[string]string{
		`call void asm sideeffect "vmcall", ""()`:                          `unknown instruction "vmcall"`,
		`call void asm sideeffect ".byte 15, 11", ""()`:                    `the directive ".byte 15, 11"`,
		`call void asm sideeffect "jmp 1f", ""()`:                          `the label 1f of another statement`,
		`call void asm sideeffect "incl $1", "r"(i32 %n)`:                  `the operand $1`,
		`call void asm sideeffect "incl ${0:y}", "r"(i32 %n)`:              `the operand ${0:y}`,
		`call void asm sideeffect "", "i"(i32 %n)`:                         `the constraint "i"`,
		`call void asm sideeffect "", "I"(i32 32)`:                         `the constraint "I"`,
		`call void asm sideeffect "", "5"(i32 %n)`:                         `the constraint "5"`,
		`call void asm sideeffect "", "r,r"(i32 %n)`:                       `do not match its operands`,
		`call void asm sideeffect "", "{st}"(double 1.0)`:                  `the constraint "{st}"`,
		`call void asm sideeffect "movl f, %eax", ""()`:                    `not position-independent`,
		`call void asm sideeffect "", "{ax},{ax}"(i32 %n, i32 1)`:          `more registers than there are`,
		`call void @llvm.x86.xabort(i8 1)`:                                 `the intrinsic llvm.x86.xabort is not`,
		`call void @llvm.x86.sse.max.ps(i32 %n)`:                           `llvm.x86.sse.max.ps with these arguments`,
		`%x = call i32 @llvm.x86.sse2.pause()`:                             `llvm.x86.sse2.pause with these arguments`,
		`%x = call i32 @llvm.x86.avx512.cvttss2usi(<4 x float> %v, i32 4)`: `llvm.x86.avx512.cvttss2usi on the CPU haswell`,
	} {
		_, err := compile(fmt.Sprintf("define void @f(i32 %%n, <4 x float> %%v) {\n%s\nret void\n}\n", body), "haswell", codegen.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "in function f") {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}
