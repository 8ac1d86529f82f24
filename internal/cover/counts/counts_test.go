package counts_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/cover/lcov"
)

// unit has a line that is the sum of two counters, and one that is their difference.
func unit(text string) *counts.Unit {
	u := &counts.Unit{Sources: []counts.Source{{Path: []byte("/no such/\xff.c"), Hash: counts.Hash([]byte(text))}}}
	first, second := []counts.Value{u.NewCounter()}, []counts.Value{u.NewCounter()}
	u.Lines = []counts.Line{
		{Place: counts.Place{Line: 1}, Count: u.Derive(counts.Sum{Plus: slices.Concat(first, second)})},
		{Place: counts.Place{Line: 2}, Count: u.Derive(counts.Sum{Plus: second, Minus: first})},
	}
	return u
}

func file(t *testing.T, u *counts.Unit, slabs ...[2]uint64) []byte {
	header, err := u.Header()
	if err != nil {
		t.Fatal(err)
	}
	contents := header.EmptyFile()
	for _, counters := range slabs {
		slab := make([]byte, u.SlabSize())
		binary.LittleEndian.PutUint64(slab, counters[0])
		binary.LittleEndian.PutUint64(slab[8:], counters[1])
		contents = append(contents, slab...)
	}
	return contents
}

func TestSlabsAddUpAndNoCountIsNegative(t *testing.T) {
	var total counts.Total
	var trace lcov.Trace
	if err := total.Add("a", file(t, unit(""), [2]uint64{1 << 40, 2}, [2]uint64{1, 4})); err != nil {
		t.Fatal(err)
	}
	if err := total.AddTo(&trace); err != nil {
		t.Fatal(err)
	}
	source := trace.Files()[0]
	if got := source.Sections[0].Lines; source.Path != "/no such/\xff.c" || !slices.Equal(got, []lcov.Line{{Number: 1, Count: 1<<40 + 7}, {Number: 2}}) {
		t.Errorf("got %v for %q", got, source.Path)
	}
}

func TestRefusals(t *testing.T) {
	whole := file(t, unit("old"), [2]uint64{1, 2})
	flipped := slices.Clone(whole)
	flipped[60] ^= 1
	noCounter, noSource := unit("old"), unit("old")
	noCounter.Lines[0].Count, noSource.Lines[0].Source = 2, 1
	for _, c := range []struct {
		contents []byte
		want     string
	}{
		{nil, "truncated"},
		{whole[:100], "truncated"},
		{whole[:len(whole)-8], "truncated"},
		{[]byte("TN:\n"), "does not hold counts"},
		{flipped, "damaged"},
		{file(t, noCounter), "damaged"},
		{file(t, noSource), "damaged"},
		{file(t, unit("new")), "first and second count different versions"},
	} {
		var total counts.Total
		if err := total.Add("first", whole); err != nil {
			t.Fatal(err)
		}
		if err := total.Add("second", c.contents); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
