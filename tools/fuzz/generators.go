package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator is one kind of random case. Its commands are for the shell, and
// run in the case's folder with WHET, CLANG and SEED set.
type generator struct {
	name string
	// batch counts the loop nests or signatures in a case, or is 1.
	batch int
	// files returns the case's sources by name, unless prepare makes them.
	files func(r random) map[string]string
	// prepare links ./program with the other compilers alone, and makes what the builds need.
	prepare string
	// mayBeSlow lets a case be skipped if that program does not finish quickly.
	mayBeSlow bool
	builds    []build
}

// build is a way to link ./program through whet.
type build struct {
	command string
	// witness, if set, does the same through clang. Lines that it gets wrong are not held against whet.
	witness string
}

const (
	sameBits = " -w -ffp-contract=off "
	frontEnd = "$CLANG -O2 -Xclang -disable-llvm-passes -S -emit-llvm" + sameBits
)

func generators() []generator {
	const csmithHeaders = "-I/usr/include/csmith "
	return []generator{{
		name: "csmith", batch: 1, mayBeSlow: true,
		prepare: "csmith --seed $SEED --max-funcs 6 -o case.c && $CLANG -w " + csmithHeaders + "case.c -o program",
		builds:  wholeProgramBuilds(csmithHeaders+"case.c", ""),
	}, nestGenerator("loops", loopFiles), {
		name: "matrices", batch: kernelsPerCase, files: matrixFiles,
		prepare: "$CLANG -O1 -c" + sameBits + "driver.c && $CLANG" + sameBits + "case.c driver.o -lm -o program",
		builds:  []build{{command: frontEnd + "case.c -o case.ll && " + whetBuild("-O2 --cpu native case.ll driver.o")}},
	}, nestGenerator("lanes", laneFiles), nestGenerator("carried", carriedFiles), {
		name: "signatures", batch: signaturesPerCase, files: signatureFiles,
		prepare: "gcc -w -Wno-psabi -march=x86-64-v3 -c caller.c callee.c && gcc caller.o callee.o -o program",
		builds:  append(mixedBuilds("caller", "callee"), mixedBuilds("callee", "caller")...),
	}, {
		name: "exceptions", batch: 1, files: exceptionFiles,
		prepare: "$CLANG -w case.cpp -lstdc++ -o program",
		builds:  wholeProgramBuilds("case.cpp", ""),
	}}
}

// nestGenerator is for functions that run in the harness of loop nests.
func nestGenerator(name string, files func(random) map[string]string) generator {
	return generator{
		name: name, batch: nestsPerCase, files: files,
		prepare: "$CLANG -c" + sameBits + "driver.c && $CLANG" + sameBits + "case.c driver.o -lm -o program",
		builds:  wholeProgramBuilds("-fno-math-errno case.c", "driver.o"),
	}
}

func whetBuild(flags string) string { return "$WHET build --verify " + flags + " -o program" }

// wholeProgramBuilds gives whet the front end's IR at both levels, and then clang's best.
func wholeProgramBuilds(source, objects string) []build {
	optimize := "$CLANG -O3 -march=native -S -emit-llvm" + sameBits + source + " -o optimized.ll && "
	return []build{
		{command: frontEnd + source + " -o case.ll && " + whetBuild("-O0 case.ll "+objects)},
		{command: whetBuild("-O2 --cpu native case.ll " + objects)},
		// clang's optimizer has faults too.
		{optimize + whetBuild("-O2 --cpu native optimized.ll "+objects), optimize + "$CLANG -w optimized.ll " + objects + " -lm -lstdc++ -o program"},
	}
}

// mixedBuilds link whet's code for one side of the calls with gcc's for the other.
func mixedBuilds(own, other string) []build {
	inputs := own + ".ll " + other + ".o"
	witness := "$CLANG -O2 " + inputs + " -o program"
	return []build{
		{frontEnd + "-march=x86-64-v3 " + own + ".c && " + whetBuild("-O0 "+inputs), witness},
		{whetBuild("-O2 " + inputs), witness},
	}
}

// random makes a case's choices.
type random struct{ *rand.Rand }

func (r random) percent(chance int) bool { return r.IntN(100) < chance }

func pick[T any](r random, choices ...T) T { return choices[r.IntN(len(choices))] }

// text is source code in the making.
type text struct{ strings.Builder }

func (t *text) line(format string, args ...any) { fmt.Fprintf(&t.Builder, format+"\n", args...) }
