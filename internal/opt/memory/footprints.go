package memory

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// Offsets are told apart by four bytes at a time, modulo this many.
const granules = 64

// footprints is a set of locations that may give false positives. It spares
// most of the searches that would find nothing.
type footprints struct {
	// times holds one more than the time at which a granule was first added.
	times []int32
}

func (s *footprints) reset(f *ir.Func) {
	s.times = append(s.times[:0], make([]int32, 1<<bits.Len(uint(f.NumValues())))...)
}

func (s *footprints) entry(family uint32, granule int64) *int32 {
	return &s.times[(int(family>>8)+int(granule&(granules-1)))&(len(s.times)-1)]
}

func (s *footprints) add(aliases *analysis.Aliases, l analysis.Location, time int32) {
	family, offset := aliases.Fingerprint(l)
	for i := range min((offset&3+l.Size+3)>>2, granules) {
		if entry := s.entry(family, offset>>2+i); *entry == 0 {
			*entry = time + 1
		}
	}
}

// since returns the time before which a location's first byte was not added, and whether it may have been since.
func (s *footprints) since(aliases *analysis.Aliases, l analysis.Location) (time int32, found bool) {
	family, offset := aliases.Fingerprint(l)
	entry := *s.entry(family, offset>>2)
	return entry - 1, entry != 0
}

func (s *footprints) mayHave(aliases *analysis.Aliases, l analysis.Location) bool {
	_, found := s.since(aliases, l)
	return found
}
