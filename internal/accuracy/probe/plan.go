package probe

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// Plan places the records of one run. Its zero value is ready for the first run.
type Plan struct {
	// Confirming marks the run in higher precision.
	Confirming bool
	size       int64
	samples    []*Samples
	tallies    []*Tally
}

// Samples is what a run shows of an expression.
type Samples struct {
	offset        int64
	inputs, width int
	Executions    uint64
	List          []Sample
	counts, keys  []uint64
	valuesOfSlots [][]float64
}

// Sample is one execution.
type Sample struct {
	// Inputs are as the program had them. Errors, from the run in higher precision, are what each lacks.
	Inputs, Errors []float64
	// Weight is the number of executions that it stands for. An extreme stands for none.
	Weight uint64
}

// Tally is what a run shows of a sum. Errors are in ULP of its terms' total magnitude.
type Tally struct {
	offset int64
	// Additions is exact only in the run in higher precision. For a sum in memory, that also
	// counts the Calls of its function, and the Moves of its code from one address to another.
	Additions, Calls, Moves uint64
	// Error is the most that its own rounding has lost, after Length terms. Left is
	// how far a compensated sum was from the Truth then, in the run in higher precision.
	Error, Left     float64
	Computed, Truth float64
	Length          uint64
	// Errors and Lefts are the same for lengths from 2^i.
	Errors, Lefts [64]float64
	// Partner is for some other code that adds to the same sum in memory, or nil.
	Partner *Tally
	partner int64
	votes   [numGaps]uint64
}

// MayLose reports whether a sum in memory, of which the first run only samples the additions,
// looks long enough to lose so many bits. Its terms then have its sign, and many are smaller by more than that.
func (t *Tally) MayLose(bits float64) bool {
	var total, small uint64
	for gap, votes := range t.votes {
		if total += votes; float64(gap) >= bits+1 {
			small += votes
		}
	}
	return small > 0 && 5*small >= 2*total && 10*t.votes[0] <= total
}

func (p *Plan) reserve(words int) int64 {
	p.size += int64(words) * wordSize
	return p.size - int64(words)*wordSize
}

func (p *Plan) newSamples(inputs, width int) *Samples {
	s := &Samples{offset: p.reserve(siteWords(inputs, width)), inputs: inputs, width: width}
	p.samples = append(p.samples, s)
	return s
}

func (p *Plan) newTally() *Tally {
	t := &Tally{offset: p.reserve(sumWords)}
	p.tallies = append(p.tallies, t)
	return t
}

func (p *Plan) slabSize() int64 { return ir.AlignUp(p.size, headerSize) }

// Create makes the file for a run. Only the pages that the program touches take room.
func (p *Plan) Create(path string) error {
	header := make([]byte, 2*wordSize)
	if binary.LittleEndian.PutUint64(header, uint64(p.slabSize())); p.Confirming {
		header[wordSize] = 1
	}
	return errors.Join(os.WriteFile(path, header, 0o600), os.Truncate(path, headerSize+numSlabs*p.slabSize()))
}

// Read fills in the samples and tallies, with all threads' records merged.
func (p *Plan) Read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var states [numSlabs]byte
	if _, err := file.ReadAt(states[:], 2*wordSize); err != nil {
		return err
	}
	for i, state := range states {
		if state == 0 {
			continue
		}
		r := &slabReader{file: file, start: headerSize + int64(i)*p.slabSize()}
		for _, s := range p.samples {
			s.merge(r)
		}
		for _, t := range p.tallies {
			t.merge(r.words(t.offset, sumWords))
		}
		if r.err != nil {
			return r.err
		}
	}
	for _, s := range p.samples {
		s.finish()
	}
	for _, t := range p.tallies {
		if i, isFound := slices.BinarySearchFunc(p.tallies, t.partner-1, func(other *Tally, offset int64) int { return cmp.Compare(other.offset, offset) }); isFound {
			t.Partner = p.tallies[i]
		}
	}
	return nil
}

type slabReader struct {
	file  *os.File
	start int64
	err   error
}

func (r *slabReader) words(offset int64, count int) []uint64 {
	bytes, words := make([]byte, count*wordSize), make([]uint64, count)
	if _, err := r.file.ReadAt(bytes, r.start+offset); err != nil {
		r.err = err
	}
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(bytes[i*wordSize:])
	}
	return words
}

func (s *Samples) merge(r *slabReader) {
	if slices.Max(r.words(s.offset, numBuckets)) == 0 {
		return
	}
	slots := numSlots(s.inputs)
	if s.keys == nil {
		s.counts, s.keys, s.valuesOfSlots = make([]uint64, slots), make([]uint64, slots), make([][]float64, slots)
	}
	record := r.words(s.offset, siteWords(s.inputs, s.width))
	for bucket, count := range record[:numBuckets] {
		s.counts[bucket], s.Executions = s.counts[bucket]+count, s.Executions+count
	}
	for slot, key := range record[numBuckets:][:slots] {
		if key > s.keys[slot] {
			s.keys[slot], s.valuesOfSlots[slot] = key, make([]float64, s.width)
			for i, bits := range record[numBuckets+slots+slot*s.width:][:s.width] {
				s.valuesOfSlots[slot][i] = math.Float64frombits(bits)
			}
		}
	}
}

// finish lists the slots' samples. It leaves out repeats, and inputs that are not finite, which have no true result.
func (s *Samples) finish() {
	isNotFinite := func(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }
	for slot, values := range s.valuesOfSlots {
		if values == nil {
			continue
		}
		sample := Sample{values[:s.inputs:s.inputs], values[s.inputs:], s.counts[slot]}
		for i, e := range sample.Errors {
			if isNotFinite(e) {
				sample.Errors[i] = 0
			}
		}
		isRepeat := slot >= numBuckets && slices.ContainsFunc(s.List, func(other Sample) bool { return slices.Equal(other.Inputs, sample.Inputs) })
		if !isRepeat && !slices.ContainsFunc(sample.Inputs, isNotFinite) {
			s.List = append(s.List, sample)
		}
	}
	s.counts, s.keys, s.valuesOfSlots = nil, nil, nil
}

func (t *Tally) merge(record []uint64) {
	real := func(i int) float64 { return math.Float64frombits(record[i]) }
	t.Additions, t.Calls, t.Moves = t.Additions+record[sumAdditions], t.Calls+record[sumCalls], t.Moves+record[sumMoves]
	if real(sumError) > t.Error || real(sumError) == t.Error && real(sumComputed) > t.Computed {
		t.Error, t.Left, t.Computed, t.Truth, t.Length = real(sumError), real(sumLeft), real(sumComputed), real(sumTruth), record[sumLength]
	}
	t.partner = max(t.partner, int64(record[sumPartner]))
	for i := range t.votes {
		t.votes[i] += record[sumVotes+i]
	}
	for i := range t.Errors {
		t.Errors[i], t.Lefts[i] = max(t.Errors[i], real(sumPoints+2*i)), max(t.Lefts[i], real(sumPoints+2*i+1))
	}
}
