package llvm

import (
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// blockName is a function and one of its labels, as the text spells them.
type blockName struct{ function, label string }

// blockAddress is the small positive number that stands for a label's address.
type blockAddress struct {
	number int64
	// defined is set by the function that has the label.
	defined bool
}

type blockUse struct {
	address *blockAddress
	offset  int
}

// numberBlockAddresses numbers the module's labels in the order in which their
// addresses are first taken, before anything needs them. A match within a
// comment or a string only wastes a number.
func (p *parser) numberBlockAddresses() {
	const keyword = "blockaddress"
	p.blockAddresses = map[blockName]*blockAddress{}
	for offset := 0; ; {
		found := strings.Index(p.source[offset:], keyword)
		if found < 0 {
			return
		}
		offset += found + len(keyword)
		p.seek(offset)
		name, label, ok := p.blockName()
		if !ok || p.blockAddresses[name] != nil {
			continue
		}
		if g := p.globals.lookup(&label.function); g != nil {
			g.takenLabels = append(g.takenLabels, label.name)
			p.blockAddresses[name] = &blockAddress{number: int64(len(p.blockAddresses) + 1)}
		}
	}
}

// takenLabel is the two names within a blockaddress.
type takenLabel struct {
	function lexer
	name     localName
}

// blockName reads "(@function, %label)" and reports whether that is what stands there.
func (p *parser) blockName() (name blockName, label takenLabel, ok bool) {
	if !p.accept('(') {
		return name, label, false
	}
	label.function = p.lexer
	if !p.accept(tokenGlobal) || !p.accept(',') {
		return name, label, false
	}
	label.name = p.optionalName(tokenLocal)
	return blockName{label.function.text, label.name.text}, label, label.name.text != "" && p.accept(')')
}

func (p *parser) blockAddress() *ir.Value {
	at := p.start
	p.next()
	name, label, ok := p.blockName()
	if !ok {
		p.expected("blockaddress(@function, %label)")
	}
	address := p.blockAddresses[name]
	if address == nil {
		p.undefined(label.function.start, "the function")
		return p.out.Undef(ir.Ptr)
	}
	p.blockUses = append(p.blockUses, blockUse{address, at})
	return p.out.Const(ir.Ptr, address.number)
}

// markBlockAddresses records which of the labels whose address is taken exist.
func (p *parser) markBlockAddresses(g *global) {
	for _, label := range g.takenLabels {
		if index, found := p.localNames.find(label.text, label.number); found && p.locals[index].isLabel {
			p.blockAddresses[blockName{g.name, label.text}].defined = true
		}
	}
}

func (p *parser) checkBlockAddresses() {
	for _, use := range p.blockUses {
		if !use.address.defined {
			p.report(problemAt(use.offset, "the function of this blockaddress has no such label"))
		}
	}
}

// indirectBranch becomes a switch on the labels' numbers. A label whose address
// is never taken gets a case that no address matches, which keeps its phis whole.
func (p *parser) indirectBranch() {
	address := p.valueOfType(ir.Ptr)
	p.expect(',')
	p.expect('[')
	nowhere := p.newInnerBlock()
	ir.AtEnd(nowhere).Emit(ir.OpUnreachable, ir.Void)
	p.out.Switch(p.out.Reinterpret(ir.I64, address), nowhere)
	p.inputFrom.Clear()
	for i := 0; p.inList(i, ']'); i++ {
		label := p.lexer
		label.next()
		to := p.successor()
		if p.inputFrom.Has(to.ID) {
			continue
		}
		p.inputFrom.Set(to.ID, 0)
		number := int64(-1 - i)
		if taken := p.blockAddresses[blockName{p.function, label.text}]; taken != nil {
			number = taken.number
		}
		p.out.Block().AddCase(number, to)
	}
}
