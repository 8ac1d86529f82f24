package gcc

import "github.com/whet-compiler/whet/internal/driver"

// flagTable lists every flag. One that starts with -f or -m also matches its
// -fno- or -mno- form, unless that has a pattern of its own.
func flagTable() table {
	return table{
		// What to make.
		{"-E", stop(driver.ToPreprocessed)},
		{"-fsyntax-only", stop(driver.ToChecked)},
		{"-S", stop(driver.ToAssembly)},
		{"-c", stop(driver.ToObject)},
		{"-o? --output=*", func(c *Command, f flag) error { c.output = f.value; return nil }},
		{"-x?", setLanguage},
		{"-M -MM -MD -MMD -MF? -MT? -MQ? -MP -MG", addRuleFlag},
		{"-Wp,*", addPreprocessorFlags},

		// Questions.
		{"-v --verbose", setVerbose},
		{"--version", func(c *Command, _ flag) error { c.wantsVersion = true; return nil }},
		{"-dumpversion -dumpfullversion -dumpmachine -print-* --print-*", ask},

		// How to compile.
		{"-O*", setLevel},
		{"-g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -gline-tables-only -gfull", setDebug},
		{"-fPIC -fpic -fPIE -fpie", setPositionIndependence},
		{"-ffp-contract=*", setContraction},
		{"-ffast-math -funsafe-math-optimizations -fassociative-math", setFastMath},
		{"-fopenmp -fopenmp=libomp", func(c *Command, f flag) error { c.options.OpenMP = !f.negated; return nil }},
		{"--coverage -coverage -fprofile-arcs", func(c *Command, f flag) error { c.options.Coverage = !f.negated; return nil }},
		{"-ftest-coverage -fprofile-abs-path -fprofile-update=*", ignore},
		{"-march=*", func(c *Command, f flag) error { c.options.CPU = f.value; return nil }},
		{"-target? --target=*", checkTarget},
		{baselineExtensions, keepBaseline},
		{"-mavx512*", setAVX512},
		{"-I?", func(c *Command, f flag) error { return toFrontEnd(c, flag{args: []string{"-I" + f.value}}) }},
		{"-fpermissive", setPermissive},
		{preprocessorFlags, toFrontEnd},
		{languageFlags, toFrontEnd},
		{diagnosticFlags, toFrontEnd},
		{codeFlags, toFrontEnd},
		{otherExtensions, toFrontEnd},
		{"-Wa,* -Xassembler?", func(c *Command, f flag) error {
			c.options.AssemblerFlags = append(c.options.AssemblerFlags, f.args...)
			return nil
		}},

		// How to link.
		{"-shared --shared", func(c *Command, _ flag) error { c.link.Shared = true; return nil }},
		{"-static-libstdc++", func(c *Command, _ flag) error { c.link.StaticCXX = true; return nil }},
		{"-nostdlib -nodefaultlibs -nolibc -r", func(c *Command, f flag) error { c.link.NoRuntime = true; return toLinker(c, f) }},
		{"-l? -L?", func(c *Command, f flag) error { return toLinker(c, flag{args: []string{f.name + f.value}}) }},
		{"-Wl,* -Xlinker? -z? -u? -T? -e? -B? -fuse-ld=* -static --static -static-pie -static-libgcc -shared-libgcc " +
			"-pie -no-pie -rdynamic -export-dynamic -s -nostartfiles", toLinker},
		{"-pthread --sysroot=* --sysroot?", func(c *Command, f flag) error { _ = toFrontEnd(c, f); return toLinker(c, f) }},

		{alreadySo, ignore},
		{tuningFlags, ignore},
		{gccDiagnosticFlags, ignore},

		{"-m32 -m16 -mx32 -mabi=* -mcmodel=* -msoft-float -mgeneral-regs-only -mfpmath=* -mlong-double-* -mregparm=* " +
			"-mpreferred-stack-boundary=* -mincoming-stack-boundary=* -mstackrealign -fpcc-struct-return -ffixed-* " +
			"-fcall-used-* -fcall-saved-* -fsplit-stack -fleading-underscore -fsingle-precision-constant -fnon-call-exceptions",
			refuse("whet generates code only for the standard x86-64 System V ABI")},
		{"-fsanitize* -fprofile-generate* -fprofile-instr-generate* " +
			"-fcoverage-mapping -finstrument-functions* -p -pg -mfentry -fpatchable-function-entry=* -fxray-instrument",
			refuse("whet does not instrument code this way")},
		{"-fcf-protection* -mindirect-branch=* -mfunction-return=* -mretpoline* -mspeculative-load-hardening " +
			"-fzero-call-used-regs=* -fstack-check* -fhardened -mstack-protector-guard*",
			refuse("whet does not have this kind of hardening")},
		{"-fsemantic-interposition -fno-delete-null-pointer-checks -fsignaling-nans",
			refuse("whet's optimizer assumes the opposite")},
		{"-masm=*", refuse("whet reads and writes AT&T syntax")},
		{"-stdlib=* -fopenmp=* -fopenacc -fgnu-tm", refuse("whet does not link that runtime")},
		{"-emit-llvm -save-temps* -fplugin* -fpass-plugin=* -specs=* -mllvm? -###", refuse("whet has no such stage")},
	}
}

// baselineExtensions are in every processor that whet compiles for, so they cannot be turned off.
const baselineExtensions = `-mmmx -m80387 -mfxsr -msse -msse2 -msse3 -mssse3 -msse4 -msse4.1 -msse4.2 -mavx -mavx2
	-mfma -mf16c -mbmi -mbmi2 -mlzcnt -mpopcnt -mmovbe -mcx16 -msahf -mxsave -mcrc32`

// otherExtensions only unlock macros and intrinsics. An intrinsic that whet lacks is refused where it is used.
const otherExtensions = `-maes -mvaes -mpclmul -mvpclmulqdq -msha -mgfni -madx -mrdrnd -mrdseed -mavxvnni -msse4a
	-mfsgsbase -mprfchw -mclflushopt -mclwb -mxsaveopt -mxsavec -mxsaves -mrtm -mwaitpkg`

const preprocessorFlags = `-D? -U? -include? -imacros? -isystem? -iquote? -idirafter? -isysroot? -iprefix? -iwithprefix?
	-iwithprefixbefore? -nostdinc -nostdinc++ -undef -trigraphs -P -C -CC -H -dM -dD -dI -traditional-cpp
	-Xpreprocessor? -Xclang? -ffile-prefix-map=* -fmacro-prefix-map=* -fdebug-prefix-map=* -fdirectives-only
	-finput-charset=* -fexec-charset=* -fdollars-in-identifiers`

const languageFlags = `-std=* --std=* -ansi -fsigned-char -funsigned-char -fsigned-bitfields -fshort-enums -fshort-wchar
	-fpack-struct* -mms-bitfields -fms-extensions -fgnu89-inline -fgnu-keywords -fasm -ffreestanding -fhosted -fbuiltin
	-fno-builtin-* -fwrapv -ftrapv -fstrict-overflow -fstrict-aliasing -fstrict-enums -fstrict-flex-arrays* -fcommon
	-flax-vector-conversions* -fexceptions -fcxx-exceptions -frtti -fthreadsafe-statics -fuse-cxa-atexit -fchar8_t
	-felide-constructors -faccess-control -foperator-names -fsized-deallocation -faligned-new* -fcheck-new
	-ftemplate-depth* -fconstexpr-depth=* -fconstexpr-steps=* -fbracket-depth=* -fopenmp-simd -fopenmp-version=*
	-fmath-errno -ffinite-math-only -fsigned-zeros -freciprocal-math -frounding-math -fno-trapping-math
	-fcx-limited-range -ffinite-loops`

const diagnosticFlags = `-W* -w -pedantic -pedantic-errors -Qunused-arguments -fdiagnostics-color* -fcolor-diagnostics
	-fdiagnostics-show-option -fdiagnostics-absolute-paths -fmessage-length=* -ferror-limit=* -fshow-column
	-ftemplate-backtrace-limit=* -fmacro-backtrace-limit=*`

// codeFlags reach whet as attributes or instructions in the IR.
const codeFlags = `-fvisibility=* -fvisibility-inlines-hidden -fstack-protector -fstack-protector-strong
	-fstack-protector-all -fomit-frame-pointer -mred-zone -finline -ftls-model=* -ftrivial-auto-var-init=*
	-fmerge-all-constants`

// alreadySo asks for what whet does anyway.
const alreadySo = `-m64 -mabi=sysv -mcmodel=small -mfpmath=sse -mhard-float -mlong-double-80 -masm=att -mieee-fp -pipe
	-stdlib=libstdc++ -fcf-protection=none -fdelete-null-pointer-checks -funwind-tables -fasynchronous-unwind-tables
	-fexcess-precision=* -ffloat-store -ftrapping-math -fintegrated-as -freg-struct-return -fuse-init-array
	-fstack-clash-protection`

// tuningFlags steer another compiler's optimizer or the layout of its output, and never what a program does.
const tuningFlags = `-mtune=* -mcpu=* -mprefer-vector-width=* -mprefer-avx128 -mvzeroupper -momit-leaf-frame-pointer
	-mavx256-split-* -minline-all-stringops -maccumulate-outgoing-args -malign-data=* -mtls-dialect=* --param? --param=*
	-flto* -ffat-lto-objects -fuse-linker-plugin -fwhole-program -ffunction-sections -fdata-sections -fplt -fident
	-fmerge-constants -fzero-initialized-in-bss -frandom-seed=* -frecord-gcc-switches -fjump-tables -fbit-tests
	-ftree-* -fipa-* -fsched* -fsel-sched* -fselective-sched* -fmodulo-sched* -falign-* -finline-* -findirect-inlining
	-fearly-inlining -fpartial-inlining -funroll-* -fpeel-loops -funswitch-loops -fsplit-loops -fsplit-paths
	-fsplit-wide-types -fsplit-ivs-in-unroller -floop-* -fgraphite* -fvectorize -fslp-vectorize -fvect-cost-model*
	-fsimd-cost-model=* -fpredictive-commoning -fprefetch-loop-arrays -fvariable-expansion-in-unroller -fgcse* -fcse-*
	-frerun-cse-after-loop -fexpensive-optimizations -fstrength-reduce -fivopts -fmove-loop-* -fif-conversion*
	-fcrossjumping -fthread-jumps -ftracer -fweb -frename-registers -fcaller-saves -fcprop-registers -fira-* -flra-remat
	-fpeephole* -freorder-* -ftoplevel-reorder -funit-at-a-time -foptimize-* -fdevirtualize* -fguess-branch-probability
	-fbranch-count-reg -fshrink-wrap* -fdefer-pop -fconserve-stack -fforward-propagate -fdce -fdse -fcode-hoisting
	-fstore-merging -fssa-* -fisolate-erroneous-paths-* -faggressive-loop-optimizations -funsafe-loop-optimizations
	-fallow-store-data-races -flifetime-dse* -fstack-reuse=* -fprofile-use* -fprofile-correction -fvar-tracking*
	-feliminate-unused-debug-* -fdebug-types-section -fstandalone-debug -gno-* -gz* -gsplit-dwarf -gcolumn-info
	-gstrict-dwarf -grecord-gcc-switches -gpubnames -ggnu-pubnames`

// gccDiagnosticFlags only shape gcc's messages, or turn on what -std= does in clang.
const gccDiagnosticFlags = `-fdiagnostics-* -fmax-errors=* -fanalyzer* -fopt-info* -fverbose-asm -ftrack-macro-expansion*
	-fconcepts* -fcoroutines -fconstexpr-loop-limit=* -fconstexpr-ops-limit=* -fext-numeric-literals
	-fpch-preprocess -fworking-directory`
