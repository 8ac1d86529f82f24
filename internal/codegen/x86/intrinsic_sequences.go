package x86

import (
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// laneSuffix returns how a mnemonic spells a vector's lanes.
func laneSuffix(t ir.Type) string {
	return map[ir.Type]string{ir.F32: "ps", ir.F64: "pd", ir.I32: "d", ir.I64: "q"}[t.Elem()]
}

// gatherOrScatter takes (otherwise, base, indices, mask, scale) or (base, mask, indices, values, scale).
func (c *intrinsicCall) gatherOrScatter() {
	data, base, mask := 0, 1, c.arg(3)
	isScatter := strings.HasPrefix(c.mnemonic, "scatter")
	if isScatter {
		data, base, mask = 3, 0, c.arg(1)
	}
	t, stem := c.arg(data).Type, "v"
	if t.IsInt() {
		stem = "vp"
	}
	c.inst.Op = isa.OpNamed(stem + c.mnemonic + laneSuffix(t))
	indices := c.use(c.arg(2))
	address := indexed(c.general(c.use(c.arg(base))).Reg, indices.Reg, int(c.constantArg(4)))
	c.inst.IndexSize, c.malformed = indices.Size, c.malformed || indices.Kind != isa.Vec
	if isScatter {
		c.add(address)
		c.add(c.use(c.arg(data)))
	} else {
		c.addOperand("+0")
		c.add(address)
		c.early = true
	}
	// The instruction clears its mask.
	if kind, _ := registerType(mask.Type); kind == isa.Vec {
		c.add(updating(c.temp(mask.Type), c.use(mask)))
	} else {
		c.inst.Mask = c.compute(isa.KMOVQ, ir.I1.Vector(64), c.maskRegister(mask)).Reg
	}
}

// convertRounding converts integers to floating point.
func (c *intrinsicCall) convertRounding() {
	c.inst.Op = isa.OpNamed(c.mnemonic + laneSuffix(c.arg(0).Type) + "q2" + laneSuffix(c.call.Type))
	c.add(c.result(0))
	c.add(c.use(c.arg(0)))
	c.addRounding(1)
}

// withCarry takes (carry, x, y) and gives the carry and the sum or difference.
func (c *intrinsicCall) withCarry() {
	carry := sized(c.general(c.use(c.arg(0))), 1)
	c.emit(isa.ADD, updating(sized(c.temp(ir.I8), 1), carry), imm(-1))
	c.add(updating(c.result(1), c.general(c.use(c.arg(1)))))
	c.add(c.use(c.arg(2)))
	c.addCondition("c")
}

// random gives a number, and whether there was one to give.
func (c *intrinsicCall) random() {
	number, succeeded := c.result(0), c.general(c.result(1))
	c.add(number)
	c.finish = func() { c.widenFlag(succeeded, when(isa.CondB)) }
}

// readCounter joins edx and eax. An argument goes in ecx, and a second result comes from there.
func (c *intrinsicCall) readCounter() {
	out, low, high := sized(c.general(c.result(0)), 8), c.temp(ir.I64), c.temp(ir.I64)
	leaves := func(o isa.Operand, r isa.Reg) {
		c.pins = append(c.pins, pin{reg: o.Reg, allowed: regSet(r), role: regalloc.Def})
	}
	leaves(low, isa.RAX)
	leaves(high, isa.RDX)
	switch c.op {
	case isa.RDTSCP:
		leaves(c.general(c.result(1)), isa.RCX)
	case isa.RDPMC, isa.XGETBV:
		c.addRegister(c.arg(0), "rcx")
	}
	c.finish = func() {
		shifted := c.temp(ir.I64)
		c.emit(isa.SHL, updating(shifted, high), imm(32))
		c.emit(isa.OR, updating(out, shifted), low)
	}
}
