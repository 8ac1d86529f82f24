package aarch64

import (
	"path"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
)

// trait is a set of the ways in which an instruction departs from writing its
// first operand and reading the others.
type trait uint16

const (
	writesNothing trait = 1 << iota
	keepsDestination
	// accumulatesFirst adds to its destination, and accumulatesLast to its last operand.
	accumulatesFirst
	accumulatesLast
	setsFlags
	readsFlags
	loads
	stores
	writesTwo
	// writesSecond reads its first operand, as atomic operations do.
	writesSecond
	takesPattern
)

// traitPatterns gives each trait's mnemonics, as patterns for path.Match. The first row that fits wins.
var traitPatterns = [...]struct {
	traits   trait
	patterns string
}{
	{writesNothing | setsFlags, "cmp cmn tst fcmp fcmpe ptest cterm??"},
	{writesNothing | setsFlags | readsFlags, "ccmp ccmn fccmp fccmpe rmif setf*"},
	{writesNothing | readsFlags, "b.cond"},
	{writesNothing, "b br bl blr ret cbz cbnz tbz tbnz prf* msr dc ic wrffr"},
	{setsFlags | readsFlags, "adcs sbcs ngcs"},
	{readsFlags, "adc sbc ngc"},
	{setsFlags, "adds subs ands bics negs eors orrs orns nands nors nots movs ptrues brk*s rdffrs while* cmp?? match nmatch pnext pfirst fjcvtzs"},
	{loads | stores | writesSecond, "ldadd* ldclr* ldeor* ldset* ld[su]max* ld[su]min* swp*"},
	{loads | stores | writesNothing, "stadd* stclr* steor* stset* st[su]max* st[su]min*"},
	{loads | stores | keepsDestination, "cas*"},
	{loads | writesTwo, "ldp ldpsw ldnp ldxp ldaxp"},
	{loads, "ld*"},
	{stores, "stx* stlx*"},
	{stores | writesNothing, "st*"},
	{accumulatesLast, "madd msub [su]maddl [su]msubl fmadd fmsub fnmadd fnmsub"},
	{accumulatesFirst, "ml[as] fml[as]* fnml[as] bfmlal* [su]ml[as]l* sqdml[as]l* sqrdml[as]h *dot *mmla *cmla* [su]aba* [su]adalp [su]sra [su]rsra"},
	{keepsDestination | takesPattern, "inc? dec? [su]qinc? [su]qdec?"},
	{takesPattern, "cnt[bhwd] ptrue"},
	{keepsDestination, "movk bfi bfxil bfm bfc bsl bit bif sli sri tbx insr mad msb fmad fmsb fnmad fnmsb aes[ed] sha1[cpms]* sha256* sha512* sm3* sm4e " +
		"*xtn2 *xtun2 *shrn2 *shrun2 *hn2 *cvtn2 fcvtxn2 *xtnt *xtunt *shrnt *shrunt *hnt adcl? sbcl? eorbt eortb suqadd usqadd pac* aut* xpac?"},
}

func traitsOf(mnemonic string) trait {
	for _, row := range traitPatterns {
		for pattern := range strings.FieldsSeq(row.patterns) {
			if matches, _ := path.Match(pattern, mnemonic); matches { // the patterns are well formed
				return row.traits
			}
		}
	}
	return 0
}

// synonyms gives the name that LLVM prints, and so that models list, for a name that gcc may write.
// Where the operands differ as well, only the cost is the same.
var synonyms = map[string]string{
	"ins": "mov", "umov": "mov", "dup": "mov", "cpy": "mov", "dupm": "mov", "movz": "mov", "movn": "mov", "fdup": "fmov", "fcpy": "fmov",
	"fmov": "mov", "not": "mvn", "ldur": "ldr", "stur": "str", "bic": "and", "orn": "orr", "eon": "eor", "bics": "ands", "uxtw": "sxtw",
	"ubfm": "ubfx", "sbfm": "sbfx", "bfm": "bfxil", "rev64": "rev", "uxtb": "sxtb", "uxth": "sxth",
	"cmle": "cmge", "cmlt": "cmgt", "cmls": "cmhs", "cmlo": "cmhi", "fcmle": "fcmge", "fcmlt": "fcmgt", "facle": "facge", "faclt": "facgt",
	"cmple": "cmpge", "cmplt": "cmpgt", "cmpls": "cmphs", "cmplo": "cmphi",
	"sxtl": "sshll", "sxtl2": "sshll2", "uxtl": "ushll", "uxtl2": "ushll2",
}

func kinOf(form machine.Form) machine.Form {
	kin := machine.Form{Mnemonic: synonyms[form.Mnemonic], Operands: form.Operands}
	if strings.HasPrefix(strings.TrimLeft(form.Mnemonic, "su"), "xtl") {
		kin.Operands += ",i"
	}
	return kin
}

// canonical gives all conditional branches one name.
func canonical(mnemonic string) string {
	if rest, ok := strings.CutPrefix(mnemonic, "b"); ok {
		for _, condition := range conditions {
			if strings.TrimPrefix(rest, ".") == condition {
				return "b.cond"
			}
		}
	}
	return mnemonic
}

// FlowOf tells where control goes after a lower-case mnemonic.
func FlowOf(mnemonic string) machine.Flow {
	switch canonical(mnemonic) {
	case "b":
		return machine.Jump
	case "b.cond", "cbz", "cbnz", "tbz", "tbnz":
		return machine.Branch
	case "bl", "blr":
		return machine.Call
	case "br", "ret", "retaa", "retab", "brk", "udf":
		return machine.Leave
	}
	return machine.Next
}
