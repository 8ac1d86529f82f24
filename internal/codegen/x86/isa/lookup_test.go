package isa

import "testing"

func TestVirtualRegistersGetGeneralForms(t *testing.T) {
	long := Operand{Kind: GPR, Size: 4, Reg: FirstVirtual}
	add := New(ADD, long, Operand{Kind: Imm, Value: 1000})
	if f := Lookup(&add); f.Fixed(0) != NoReg {
		t.Errorf("%s is pinned to a register", printed(&add))
	}
	shift := New(SHL, long, Operand{Kind: GPR, Size: 1, Reg: FirstVirtual + 1})
	if f := Lookup(&shift); f.Fixed(1) != RCX {
		t.Errorf("the count of %s is not pinned to rcx", printed(&shift))
	}
	scalar := Operand{Kind: Vec, Size: 8, Reg: FirstVirtual + X16}
	sum := New(VADDSD, scalar, scalar, scalar)
	if f := Lookup(&sum); f.Needs != ExtAVX {
		t.Errorf("%s needs extensions %b", printed(&sum), f.Needs)
	}
}

func TestEffects(t *testing.T) {
	const rax, rdx = 1 << (RAX - 1), 1 << (RDX - 1)
	type effects struct {
		roles         [4]Role
		reads, writes RegSet
		flags         Flags
		needs         Extension
	}
	for text, want := range map[string]effects{
		"idivl %ecx":                         {[4]Role{Read}, rax | rdx, rax | rdx, StatusFlags, 0},
		"incl (%rax)":                        {[4]Role{ReadWrite}, 0, 0, StatusFlags &^ FlagC, 0},
		"mulxq %rax, %rbx, %rcx":             {[4]Role{Write, Write, Read}, rdx, 0, 0, ExtBMI2},
		"addsd %xmm0, %xmm1":                 {[4]Role{ReadWrite, Read}, 0, 0, 0, ExtSSE},
		"sqrtpd %xmm0, %xmm1":                {[4]Role{Write, Read}, 0, 0, 0, ExtSSE},
		"vpaddb %ymm0, %ymm1, %ymm2":         {[4]Role{Write, Read, Read}, 0, 0, 0, ExtAVX2},
		"vpaddb %ymm0, %ymm1, %ymm2{%k1}":    {[4]Role{ReadWrite, Read, Read}, 0, 0, 0, ExtAVX512BW | ExtAVX512VL},
		"vpaddd %zmm0, %zmm1, %zmm2{%k1}{z}": {[4]Role{Write, Read, Read}, 0, 0, 0, ExtAVX512F},
		"vpblendmd %zmm0, %zmm1, %zmm2{%k1}": {[4]Role{Write, Read, Read}, 0, 0, 0, ExtAVX512F},
	} {
		inst, err := Parse(text, firstSymbol)
		if err != nil {
			t.Fatal(err)
		}
		f := Lookup(&inst)
		got := effects{reads: f.Reads, writes: f.Writes, flags: f.FlagsWritten, needs: f.Needs}
		for i := range got.roles {
			got.roles[i] = f.Role(&inst, i)
		}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}
