// Package probe owns watching a program's arithmetic as it runs: the probes
// that sample each expression's inputs, the shadow that computes everything in
// higher precision, their run-time support, and the file that they fill.
package probe

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

// PathVariable names the file to a probed program.
const PathVariable = "WHET_PROBES"

// The file has a header, and a slab for each thread. A slab has a record for each site and sum, in words.
const (
	headerSize = 4096
	numSlabs   = 128
	wordSize   = 8
)

// A site's record has a count for each bucket, a key for each slot, and then each
// slot's sample. The slots are the buckets, and two for each input: its largest
// and its smallest binade. A bucket is a level of danger and some bits of the
// inputs' hash, so one dangerous input is kept among any number of harmless ones.
const (
	numLevels  = 32
	choiceBits = 3
	numBuckets = numLevels << choiceBits
	// binadeMask selects a double's exponent once the sign is shifted out.
	binadeMask = -1 << 53
	hashFactor = 0x4f1bbcdcbfa53e0b
)

func numSlots(inputs int) int { return numBuckets + 2*inputs }

func siteWords(inputs, width int) int { return numBuckets + numSlots(inputs)*(1+width) }

// The words of a sum's record. Those from sumError to sumLength describe its worst moment.
const (
	sumAdditions = iota
	sumCalls
	// sumMoves counts the additions that go elsewhere than the one before, which went to sumAddress.
	sumMoves
	sumAddress
	// sumPartner is 1 more than the offset of other code's record that adds to the same sum.
	sumPartner
	sumError
	sumLeft
	sumComputed
	sumTruth
	sumLength
	// sumVotes counts sampled additions by the binades between the sum and the term.
	sumVotes
	// sumPoints has the worst error, plain and compensated, for each binade of the length.
	sumPoints = sumVotes + numGaps
	sumWords  = sumPoints + 2*64

	numGaps     = 64
	votePeriod  = 256
	watchPeriod = 64
	// tallySize is that of the runtime's struct tally, which starts with the sum's last value.
	tallySize = 72
)

// The errors of floats in memory are in a table of 2^shadowBits values and errors, by address. Those of doubles follow in another.
const shadowBits = 25

//go:embed c/runtime.c
var runtimeSource string

// Runtime returns the C source of the support that a probed program is linked with.
func Runtime() string {
	var cases strings.Builder
	for op := expr.Fabs; op <= expr.Lgamma; op++ {
		if op != expr.Fma && !lift.IsStepwise(op) {
			fmt.Fprintf(&cases, " case %d: return %sl(%s) - result;", op, op, "a, b"[:3*op.Arity()-2])
		}
	}
	var text strings.Builder
	for _, define := range []struct {
		name  string
		value any
	}{
		{"PATH_VARIABLE", `"` + PathVariable + `"`}, {"HEADER_SIZE", headerSize}, {"NUM_SLABS", numSlabs},
		{"NUM_BUCKETS", numBuckets}, {"CHOICE_BITS", choiceBits}, {"BINADE_MASK", binadeMask}, {"HASH_FACTOR", hashFactor},
		{"SUM_ADDITIONS", sumAdditions}, {"SUM_CALLS", sumCalls}, {"SUM_PARTNER", sumPartner},
		{"SUM_MOVES", sumMoves}, {"SUM_ADDRESS", sumAddress},
		{"SUM_ERROR", sumError}, {"SUM_LEFT", sumLeft}, {"SUM_COMPUTED", sumComputed},
		{"SUM_TRUTH", sumTruth}, {"SUM_LENGTH", sumLength}, {"SUM_VOTES", sumVotes}, {"SUM_POINTS", sumPoints},
		{"NUM_GAPS", numGaps}, {"VOTE_PERIOD", votePeriod}, {"WATCH_PERIOD", watchPeriod}, {"SHADOW_BITS", shadowBits}, {"TALLY_SIZE", tallySize},
		{"FUNCTION_CASES", cases.String()},
	} {
		fmt.Fprintf(&text, "#define %s %v\n", define.name, define.value)
	}
	return text.String() + runtimeSource
}
