package x86

import (
	"regexp"
	"strings"
	"sync"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// intrinsicRow says which instruction some of LLVM's x86 intrinsics stand for.
type intrinsicRow struct {
	// names is a regular expression for the name without its family, such as
	// "sse2", its dots and its vector length. The types give the widths.
	names string
	// mnemonic and operands may refer to its groups.
	mnemonic string
	// operands are in Intel order. N is the index of an argument.
	//
	//	=       the result; =k goes through a mask register, =rcx is implicit
	//	+N      the result, which starts as the argument
	//	N  mN   the argument in a register; or also in memory
	//	@N      the memory that it points to
	//	iN  sN  an immediate; a shift count, which need not be constant
	//	N:rax   an implicit argument
	//	kN  pN  the write mask; what the lanes that it leaves out get, or pz for zero
	//	rN      the rounding mode, if there is such an argument
	//	?cc     the result is this condition of the flags
	//
	// Instead, one word may name a sequence: see selectIntrinsic.
	operands string
}

var intrinsicRows = [...]intrinsicRow{
	// Floating-point arithmetic
	{`(add|sub|mul|div|min|max|addsub|hadd|hsub)(p[sd])`, "v$1$2", "= 0 m1 r2"},
	{`(min|max)(s[sd])`, "v$1$2", "= 0 1"},
	{`mask(add|sub|mul|div|min|max)(s[sd])round`, "v$1$2", "= 0 1 p2 k3 r4"},
	{`(rcp|rsqrt|sqrt)(p[sd])`, "v$1$2", "= m0 r1"},
	{`(rcp|rsqrt)ss`, "v${1}ss", "= 0 0"},
	{`(?:mask)?(rcp14|rsqrt14|getexp)(p[sd])`, "v$1$2", "= m0 p1 k2 r3"},
	{`(?:mask)?(rcp14|rsqrt14|getexp|sqrt|scalef)(s[sd])`, "v$1$2", "= 0 1 p2 k3 r4"},
	{`maskscalef(p[sd])`, "vscalef$1", "= 0 m1 p2 k3 r4"},
	{`round(p[sd])`, "vround$1", "= m0 i1"},
	{`round(s[sd])`, "vround$1", "= 0 1 i2"},
	{`mask(rndscale|reduce|getmant)(p[sd])`, "v$1$2", "= m0 i1 p2 k3 r4"},
	{`mask(rndscale|reduce|range)(s[sd])`, "v$1$2", "= 0 1 i4 p2 k3 r5"},
	{`mask(rangep[sd]|getmants[sd])`, "v$1", "= 0 1 i2 p3 k4 r5"},
	{`maskfixupimm([ps][sd])`, "vfixupimm$1", "+0 1 2 i3 k4 r5"},
	{`maskzfixupimm([ps][sd])`, "vfixupimm$1", "+0 1 2 i3 k4 pz r5"},
	{`vfmadd(sub)?(p[sd])`, "vfmadd${1}231$2", "+2 0 m1 r3"},
	{`vfmaddf32`, "vfmadd231ss", "+2 0 m1 r3"},
	{`vfmaddf64`, "vfmadd231sd", "+2 0 m1 r3"},
	{`(dpp[sd]|mpsadbw|dbpsadbw|pclmulqdq)`, "v$1", "= 0 m1 i2"},

	// Comparisons and tests
	{`cmp([ps][sd])`, "vcmp$1", "= 0 1 i2"},
	{`maskcmp([ps][sd])`, "vcmp$1", "=k 0 1 i2 k3 r4"},
	{`fpclass(p[sd])`, "vfpclass$1", "=k 0 i1"},
	{`maskfpclass(s[sd])`, "vfpclass$1", "=k 0 i1 k2"},
	{`vcomi(s[sd])`, "vcmp$1", "=k 0 1 i2 r3"},
	{`(u?comi)(eq|neq)(s[sd])`, "v$1$3", "0 1 ?$2"},
	{`(u?comi)g(?:t|(e))(s[sd])`, "v$1$3", "0 1 ?a$2"},
	{`(u?comi)l(?:t|(e))(s[sd])`, "v$1$3", "1 0 ?a$2"},
	{`v?(p?test)([zc])(p[sd])?`, "v$1$3", "0 m1 ?$2"},
	{`v?(p?test)nzc(p[sd])?`, "v$1$2", "0 m1 ?a"},
	{`ktest([zc])([bwdq])`, "ktest$2", "0 1 ?$1"},
	{`(movmskp[sd]|pmovmskb)`, "v$1", "= 0"},
	{`pcmpistri128`, "vpcmpistri", "0 1 i2 =rcx"},
	{`pcmpistrm128`, "vpcmpistrm", "0 1 i2 =xmm0"},
	{`pcmpistri([acosz])128`, "vpcmpistri", "0 1 i2 ?$1"},
	{`pcmpestri128`, "vpcmpestri", "0 2 i4 1:rax 3:rdx =rcx"},
	{`pcmpestrm128`, "vpcmpestrm", "0 2 i4 1:rax 3:rdx =xmm0"},
	{`pcmpestri([acosz])128`, "vpcmpestri", "0 2 i4 1:rax 3:rdx ?$1"},

	// Conversions
	{`(cvtt?p[sd]2(?:dq|ps))`, "v$1", "= m0"},
	{`v?(cvtt?s[sd]2u?si)(?:32|64)?`, "v$1", "= 0 r1"},
	{`cvtsd2ss`, "vcvtsd2ss", "= 0 1"},
	{`(cvtu?si)(?:64)?2(s[sd])(?:32|64)?`, "v${1}2$2", "= 0 1 r2"},
	{`mask(cvts[sd]2s[sd])round`, "v$1", "= 0 1 p2 k3 r4"},
	{`maskv?(cvtt?(?:p[sdh]|u?qq)2(?:p[sd]|u?[dq]q))`, "v$1", "= 0 p1 k2 r3"},
	{`(?:s|(u))itofpround(?:v\d+)f(?:32|64)v\d+i(?:32|64)`, "vcvt$1", "convert"},
	{`vcvtps2ph`, "vcvtps2ph", "= 0 i1"},
	{`maskvcvtps2ph`, "vcvtps2ph", "= 0 i1 p2 k3"},

	// Integer vectors
	{`(pack[su]s(?:wb|dw)|pavg[bw]|ph(?:add|sub)(?:w|d|sw)|pmadd(?:wd|ubsw)|pmulh(?:w|uw|rsw)|psadbw|psign[bwd])`, "v$1", "= 0 m1"},
	{`(ps(?:ll|rl|ra)v?[wdq]|pshufb|pmultishiftqb)`, "v$1", "= 0 m1"},
	{`(ps(?:ll|rl|ra))i([wdq])`, "v$1$2", "= 0 s1"},
	{`(phminposuw|aesimc)`, "v$1", "= m0"},
	{`conflict([dq])`, "vpconflict$1", "= m0"},
	{`pternlog([dq])`, "vpternlog$1", "+0 1 m2 i3"},
	{`(vpdp(?:busd|wssd)s?|vpmadd52[lh]uq)`, "$1", "+0 1 m2"},
	{`mask(pmov(?:s|us)?[wdq][bwd])`, "v$1", "= 0 p1 k2"},
	{`mask(pmov(?:s|us)?[wdq][bwd])mem`, "v$1", "@0 1 k2"},
	{`(kadd[bwdq])`, "$1", "= 0 1"},
	{`(aes(?:enc|dec)(?:last)?)`, "v$1", "= 0 m1"},
	{`aeskeygenassist`, "vaeskeygenassist", "= m0 i1"},

	// Rearrangements
	{`(blendvp[sd]|pblendvb)`, "v$1", "= 0 m1 2"},
	{`insertps`, "vinsertps", "= 0 1 i2"},
	{`vpermilvar(p[sd])`, "vpermil$1", "= 0 m1"},
	{`perm(?:d|varsi)`, "vpermd", "= 1 m0"},
	{`perm(?:ps|varsf)`, "vpermps", "= 1 m0"},
	{`permvardi`, "vpermq", "= 1 m0"},
	{`permvardf`, "vpermpd", "= 1 m0"},
	{`permvarhi`, "vpermw", "= 1 m0"},
	{`permvarqi`, "vpermb", "= 1 m0"},
	{`vpermi2var(d|q|p[sd])`, "vpermi2$1", "+1 0 m2"},
	{`vpermi2varhi`, "vpermi2w", "+1 0 m2"},
	{`vpermi2varqi`, "vpermi2b", "+1 0 m2"},
	{`mask(compress|expand)v\d+f32`, "v${1}ps", "= 0 p1 k2"},
	{`mask(compress|expand)v\d+f64`, "v${1}pd", "= 0 p1 k2"},
	{`mask(compress|expand)v\d+i32`, "vp${1}d", "= 0 p1 k2"},
	{`mask(compress|expand)v\d+i64`, "vp${1}q", "= 0 p1 k2"},

	// Memory
	{`ldudq`, "vlddqu", "= @0"},
	{`maskload(p[sd])`, "vmaskmov$1", "= 1 @0"},
	{`maskload([dq])`, "vpmaskmov$1", "= 1 @0"},
	{`maskstore(p[sd])`, "vmaskmov$1", "@0 1 2"},
	{`maskstore([dq])`, "vpmaskmov$1", "@0 1 2"},
	{`maskmovdqu`, "vmaskmovdqu", "0 1 2:rdi"},
	{`(?:mask)?(gather|scatter)([dq])(?:p[sdiq]|[dq])`, "$1$2", "indexed"},
	{`(?:mask)?(gather|scatter)3?div[248][sd][fi]`, "${1}q", "indexed"},
	{`(?:mask)?(gather|scatter)3?siv[248][sd][fi]`, "${1}d", "indexed"},
	{`(clflush|clflushopt|clwb)`, "$1", "@0"},
	{`(ld|st)mxcsr`, "v${1}mxcsr", "@0"},

	// Scalars and the processor's state
	{`(bextr|bzhi)(?:32|64)`, "$1", "= m0 1"},
	{`(pdep|pext)(?:32|64)`, "$1", "= 0 m1"},
	{`crc32(?:32|64)(?:8|16|32|64)`, "crc32", "+0 1"},
	{`addcarry(?:32|64)`, "adc", "carry"},
	{`subborrow(?:32|64)`, "sbb", "carry"},
	{`(rdrand|rdseed)(?:16|32|64)`, "$1", "random"},
	{`(rdtscp?|rdpmc|xgetbv)`, "$1", "counter"},
	{`([lms]fence|pause|vzeroupper|vzeroall)`, "$1", ""},
}

// intrinsicForm is a row as it applies to one name.
type intrinsicForm struct {
	mnemonic string
	op       isa.Op
	operands []string
}

// intrinsicPatterns has the expression that cuts a name to its stem, and those of the rows.
var intrinsicPatterns = sync.OnceValues(func() (*regexp.Regexp, []*regexp.Regexp) {
	rows := make([]*regexp.Regexp, len(intrinsicRows))
	for i, row := range intrinsicRows {
		rows[i] = regexp.MustCompile("^(?:" + row.names + ")$")
	}
	return regexp.MustCompile(`^x86\.(?:(?:sse|sse2|sse3|ssse3|sse41|sse42|avx|avx2|avx512|fma|bmi|aesni)\.)?|\.(?:128|256|512)$|\.`), rows
})

// findIntrinsic returns nil for a name that the table lacks.
func findIntrinsic(name string) *intrinsicForm {
	ignored, rows := intrinsicPatterns()
	stem := ignored.ReplaceAllString(name, "")
	for i, pattern := range rows {
		if pattern.MatchString(stem) {
			mnemonic := pattern.ReplaceAllString(stem, intrinsicRows[i].mnemonic)
			return &intrinsicForm{mnemonic, isa.OpNamed(mnemonic), strings.Fields(pattern.ReplaceAllString(stem, intrinsicRows[i].operands))}
		}
	}
	return nil
}
