package ptx

import (
	"fmt"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// form is what an instruction means for some types. A modifier that its
// translation does not ask for is refused.
type form struct {
	// types are what its last type may be.
	types     typeSet
	translate func(*translator)
	// numTypes is how many it spells, if more than one.
	numTypes int
}

// computation gives a result from the values of the sources.
type computation func(t *translator, x []*ir.Value) *ir.Value

// pure makes an instruction of a computation. translator.sources explains the letters.
func pure(types typeSet, letters string, compute computation) form {
	return form{types: types, translate: func(t *translator) { t.setResult(compute(t, t.sources(letters))) }}
}

func effect(types typeSet, translate func(*translator)) form {
	return form{types: types, translate: translate}
}

func (f form) withTypes(count int) form {
	f.numTypes = count
	return f
}

// plain is an operation of the IR on the sources.
func plain(op ir.Op) computation {
	return func(t *translator, x []*ir.Value) *ir.Value { return t.b.Emit(op, x[0].Type, x...) }
}

const allFloats = floats | halves

var instructions = map[string][]form{
	// Arithmetic.
	"add":   {pure(integers, "tt", add), floating(allFloats, "tt", rounded(ir.OpFAdd))},
	"sub":   {pure(integers, "tt", subtract), floating(allFloats, "tt", rounded(ir.OpFSub))},
	"mul":   {pure(integers, "tt", multiply), floating(allFloats, "tt", rounded(ir.OpFMul))},
	"mad":   {pure(integers, "ttw", thenAdd(multiply, add)), floating(floats, "ttt", rounded(ir.OpFMA))},
	"div":   {pure(integers, "tt", divide(ir.OpSDiv, ir.OpUDiv)), floating(floats, "tt", rounded(ir.OpFDiv))},
	"rem":   {pure(integers, "tt", divide(ir.OpSRem, ir.OpURem))},
	"abs":   {pure(signed, "t", plain(ir.OpAbs)), floating(allFloats, "t", plain(ir.OpFAbs))},
	"neg":   {pure(signed, "t", negate), floating(allFloats, "t", plain(ir.OpFNeg))},
	"min":   {pure(integers, "tt", extreme(ir.OpSMin, ir.OpUMin)), floating(allFloats, "tt", floatExtreme(ir.OpMinimum))},
	"max":   {pure(integers, "tt", extreme(ir.OpSMax, ir.OpUMax)), floating(allFloats, "tt", floatExtreme(ir.OpMaximum))},
	"addc":  {pure(words, "tt", addWithCarry)},
	"subc":  {pure(words, "tt", subtractWithBorrow)},
	"madc":  {pure(words, "ttt", thenAdd(multiply, addWithCarry))},
	"mul24": {pure(integers32, "tt", multiply24)},
	"mad24": {pure(integers32, "ttt", thenAdd(multiply24, add))},
	"sad":   {pure(integers, "ttt", thenAdd(distance, add))},
	"dp4a":  {pure(integers32, "ttt", dotProduct(4)).withTypes(2)},
	"dp2a":  {pure(integers32, "ttt", dotProduct(2)).withTypes(2)},

	// Floating point only.
	"fma":      {floating(allFloats, "ttt", rounded(ir.OpFMA))},
	"sqrt":     {floating(floats, "t", rounded(ir.OpSqrt))},
	"rcp":      {floating(floats, "t", reciprocal)},
	"rsqrt":    {floating(floats, "t", reciprocalRoot)},
	"ex2":      {floating(1<<f32|halves, "t", powerOfTwo)},
	"lg2":      {floating(1<<f32, "t", library("log2f"))},
	"sin":      {floating(1<<f32, "t", library("sinf"))},
	"cos":      {floating(1<<f32, "t", library("cosf"))},
	"tanh":     {floating(1<<f32|halves, "t", library("tanhf"))},
	"copysign": {pure(floats, "tt", copySign)},
	"testp":    {pure(floats, "t", testProperty)},

	// Bits.
	"and":   {pure(logical, "tt", plain(ir.OpAnd))},
	"or":    {pure(logical, "tt", plain(ir.OpOr))},
	"xor":   {pure(logical, "tt", plain(ir.OpXor))},
	"not":   {pure(logical, "t", not)},
	"cnot":  {pure(bitTypes, "t", logicalNot)},
	"lop3":  {pure(1<<b32, "tttu", lookUpLogic)},
	"shl":   {pure(bitTypes, "tu", shiftLeft)},
	"shr":   {pure(bitTypes|integers, "tu", shiftRight)},
	"shf":   {pure(1<<b32, "ttu", funnelShift)},
	"popc":  {pure(bitWords, "t", countBits(ir.OpPopcount))},
	"clz":   {pure(bitWords, "t", countBits(ir.OpCtlz))},
	"brev":  {pure(bitWords, "t", plain(ir.OpBitReverse))},
	"bfind": {pure(words, "t", findHighestBit)},
	"bfe":   {pure(words, "tuu", extractBits)},
	"bfi":   {pure(bitWords, "ttuu", insertBits)},
	"bmsk":  {pure(1<<b32, "uu", bitMask)},
	"szext": {pure(integers32, "tu", extendBits)},
	"prmt":  {pure(1<<b32, "ttt", permuteBytes)},

	// Comparison, choice and conversion.
	"setp": {effect(numbers|halves, setPredicate)},
	"set":  {effect(numbers|halves, setNumber).withTypes(2)},
	"selp": {pure(numbers, "ttp", selectByPredicate)},
	"slct": {pure(1<<s32|1<<f32, "ddt", selectBySign).withTypes(2)},
	"mov":  {effect(numbers|1<<pred, move)},
	"cvt":  {effect(convertible, convert).withTypes(2)},

	// Memory.
	"ld":        {effect(numbers|bytes, load)},
	"ldu":       {effect(numbers|bytes, load)},
	"st":        {effect(numbers|bytes, store)},
	"cvta":      {effect(1<<u64, convertAddress)},
	"atom":      {effect(numbers|halves, atomicExchange)},
	"red":       {effect(numbers|halves, atomicUpdate)},
	"membar":    {effect(untyped, fence)},
	"fence":     {effect(untyped, fence)},
	"prefetch":  {effect(untyped, hint)},
	"prefetchu": {effect(untyped, hint)},

	// Control.
	"bra":       {effect(untyped, branch)},
	"brx":       {effect(untyped, branchByIndex)},
	"call":      {effect(untyped, call)},
	"ret":       {effect(untyped, ret)},
	"exit":      {effect(untyped, exit)},
	"trap":      {effect(untyped, trap)},
	"brkpt":     {effect(untyped, trap)},
	"nanosleep": {effect(1<<u32, hint)},
	"pmevent":   {effect(untyped, hint)},

	// Threads together.
	"bar":        {effect(untyped, barrier), effect(1<<u32|1<<pred, reducingBarrier)},
	"barrier":    {effect(untyped, barrier), effect(1<<u32|1<<pred, reducingBarrier)},
	"shfl":       {effect(1<<b32, shuffle)},
	"vote":       {effect(1<<b32|1<<pred, vote)},
	"match":      {effect(bitWords, match)},
	"redux":      {pure(integers32|1<<b32, "tu", reduceWarp)},
	"activemask": {pure(1<<b32, "", activeMask)},
}

// features names what some of the other instructions are for.
var features = []struct{ name, instructions string }{
	{"textures and surfaces", "tex tld4 txq istypep suld sust sured suq"},
	{"tensor cores", "mma wmma wgmma tcgen05 ldmatrix stmatrix movmatrix"},
	{"asynchronous copies and barriers", "cp mbarrier tensormap"},
	{"clusters of blocks", "mapa getctarank clusterlaunchcontrol"},
}

func describeUnsupported(in *instruction) string {
	for _, feature := range features {
		for name := range strings.FieldsSeq(feature.instructions) {
			if name == in.name.text {
				return fmt.Sprintf("the instruction %s (%s)", in.spelling, feature.name)
			}
		}
	}
	return "the instruction " + in.spelling
}

func describeUndefined(name string) string {
	switch {
	case strings.HasPrefix(name, "%"):
		return name + " is neither declared nor a special register that whet supports"
	case strings.HasPrefix(name, "cuda") || strings.HasPrefix(name, "__cuda"):
		return "calling " + name + " from a kernel (dynamic parallelism) is not supported"
	}
	return name + " is not defined in this file, and linking device code (nvcc -rdc) is not supported"
}
