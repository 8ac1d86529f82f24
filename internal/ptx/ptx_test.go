package ptx_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/filetest"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/ir/verify"
	"github.com/whet-compiler/whet/internal/opt"
	"github.com/whet-compiler/whet/internal/ptx"
)

const header = ".version 8.0\n.target sm_80\n.address_size 64\n"

// TestFiles compares the tidied translation of input.ptx with want.wir, if there is one, and runs it if there are "run:" lines.
func TestFiles(t *testing.T) {
	filetest.Each(t, func(c *filetest.Case) {
		text, hasInput := c.Section("input.ptx")
		if !hasInput {
			runChecks(c)
		}
		if _, isCompared := c.Section("want.wir"); isCompared {
			c.Expect("want.wir", irtext.Module(translate(c, text, "simplify", "cfg", "dce")))
		}
		if len(c.Lines("run")) > 0 {
			c.Execute(translate(c, text, "dce"), translate(c, text))
		}
	})
}

// translate exports every function, and runs some passes or else all.
func translate(c *filetest.Case, text string, passes ...string) *ir.Module {
	module, err := ptx.Read("input.ptx", text)
	c.Must(err)
	c.Must(verify.Module(module))
	for _, f := range module.Funcs() {
		f.Symbol.Linkage = ir.External
	}
	_, err = opt.Run(module, opt.Options{Target: c.CPU, Optimize: true, Passes: passes, Verify: true})
	c.Must(err)
	return module
}

func inKernel(body string) string {
	return header + ".entry k() { .reg .b32 %r<4>; .reg .b64 %rd<4>; .reg .pred %p;\n" + body + "\n}"
}

var refusals = map[string]string{
	"":                                `1:1: expected ".version", but the text ends`,
	".version 5.0":                    "1:10: PTX 5.0 is not supported, only versions 6 to 9",
	".version 10.0":                   "1:10: PTX 10.0 is not supported",
	".version 7.0 .target sm_50":      "1:27: code without 64-bit addresses is not supported",
	header + ".global .texref t;":     "4:9: a texture or surface (.texref) is not supported",
	header + "/* open":                "4:1: this comment never ends",
	header + ".entry k() { ret;":      "4:18: expected an instruction, but the text ends",
	header + ".const .u8 a[1]={1,2};": "4:12: a has more values than elements",
	header + ".const .b8 a[99999999][99999999];":     "4:12: a is too large",
	header + ".const .u8 a[2][2] = {{1}, {2}};":      "4:12: a nested initializer that leaves elements out is not supported",
	header + ".entry k() .explicitcluster {}":        "4:12: a cluster of blocks (.explicitcluster) is not supported",
	header + ".func f() { exit; }":                   "4:13: exit in a called function is not supported",
	header + ".func f() {} .func f() {}":             "4:20: f is defined twice",
	header + ".func f(.param .b32 x) { call f; }":    "4:31: f cannot be called with these arguments",
	inKernel("tex.1d.v4.s32.s32 {%r0}, [t, {%r1}];"): "5:1: the instruction tex.1d.v4.s32.s32 (textures and surfaces) is not supported",
	inKernel("wmma.load.a.sync.row.f16 {%r0};"):      "5:1: the instruction wmma.load.a.sync.row.f16 (tensor cores) is not supported",
	inKernel("add.bf16 %r0, %r1, %r2;"):              "5:1: the instruction add.bf16 is not supported",
	inKernel("add.rz.s32 %r0, %r1, %r2;"):            "5:4: .rz in the instruction add.rz.s32 is not supported",
	inKernel("bar.sync 1, 64;"):                      "5:1: a barrier for part of a block is not supported",
	inKernel("add.s32 %r0, %r1;"):                    "5:1: whet expects 3 operands for add.s32, not 2",
	inKernel("add.s64 %rd0, %r1, 1;"):                "5:15: %r1 does not hold a .s64",
	inKernel("mov.u64 %r0, 1;"):                      "5:9: %r0 cannot hold the result of mov.u64",
	inKernel("mov.u32 %r4, 1;"):                      "5:9: %r4 is not declared",
	inKernel("mov.u32 %r0, %envreg1;"):               "5:14: %envreg1 is neither declared nor a special register that whet supports",
	inKernel("ld.local.u32 %r0, [%r1];"):             "5:1: an address of type i32 in ld.local.u32 is not supported",
	inKernel("{ L: } @%p bra L;"):                    "5:16: expected a label of this function",
	inKernel("call elsewhere;"):                      "5:6: elsewhere is not defined in this file, and linking device code (nvcc -rdc) is not supported",
	inKernel("call cudaLaunchDevice;"):               "5:6: calling cudaLaunchDevice from a kernel (dynamic parallelism) is not supported",
}

func TestRefusalsHaveNamesAndPositions(t *testing.T) {
	for text, want := range refusals {
		_, err := ptx.Read("", strings.ReplaceAll(text, "\n", "\r\n"))
		failure, ok := errors.AsType[*diag.Error](err)
		if !ok || !strings.HasPrefix(fmt.Sprintf("%d:%d: %s", failure.Line, failure.Column, failure.Message), want) {
			t.Errorf("%s\ngot  %#v\nwant %s", text, err, want)
		}
	}
}

// FuzzRead checks that any text gives an error or valid IR.
func FuzzRead(f *testing.F) {
	for text := range refusals {
		f.Add(text)
	}
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(archive.Files[0].Data))
	}
	for _, c := range readChecks(f) {
		f.Add(header + c.function("f"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if module, err := ptx.Read("input.ptx", text); err == nil {
			if err := verify.Module(module); err != nil {
				t.Error(err)
			}
		}
	})
}
