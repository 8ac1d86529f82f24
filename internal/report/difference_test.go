package report

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestDifferenceLeadsFromOneTextToTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := func(kinds int) []string {
		text := make([]string, random.IntN(20))
		for i := range text {
			text[i] = strconv.Itoa(random.IntN(kinds))
		}
		return text
	}
	for round := range 3000 {
		before, after := lines(1+round%30), lines(1+round%30)
		var got []string
		left := before
		for _, edit := range difference(before, after) {
			got, left = slices.Concat(got, left[:edit.Keep], edit.Add), left[edit.Keep+edit.Drop:]
		}
		if len(left) > 0 || !slices.Equal(got, after) {
			t.Fatalf("from %v to %v gave %v and left %v", before, after, got, left)
		}
	}
}

func TestDifferenceMarksOnlyWhatMovedOrChanged(t *testing.T) {
	got := difference(strings.Fields("a = b c = d e"), strings.Fields("a = e b c = D"))
	want := []Edit{{Keep: 2, Add: []string{"e"}}, {Keep: 3, Drop: 2, Add: []string{"D"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
