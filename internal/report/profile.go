package report

import (
	"github.com/whet-compiler/whet/internal/profile"
)

// The most that a page holds of a profile, whose size has no bound of its own.
const maxFlameNodes, maxProfiledFiles = 50000, 60

// flame is a call tree in preorder, a column for each field.
type flame struct {
	Names     []string `json:"names"`
	IsOwn     []bool   `json:"own"`
	Functions []int    `json:"functions"`
	Depths    []int    `json:"depths"`
	Values    []int64  `json:"values"`
	Total     int64    `json:"total"`
}

func newFlame(p *profile.Profile, summary *profile.Summary) flame {
	f := flame{[]string{}, []bool{}, []int{}, []int{}, []int64{}, p.Total}
	for _, function := range summary.Functions {
		f.Names, f.IsOwn = append(f.Names, profile.ShortName(function.Name)), append(f.IsOwn, function.IsOwn())
	}
	for _, node := range p.Tree(maxFlameNodes) {
		f.Functions, f.Depths, f.Values = append(f.Functions, node.Function), append(f.Depths, node.Depth), append(f.Values, node.Value)
	}
	return f
}

// Profile returns a page with a flame graph and annotated source. readLines returns a file's lines, or nothing.
func Profile(subject string, p *profile.Profile, readLines func(path string) []string) ([]byte, error) {
	type amounts struct {
		Self  string `json:"self"`
		Total string `json:"total"`
	}
	summary := p.Summary()
	data := struct {
		*profile.Summary
		Headline string              `json:"headline"`
		Flame    flame               `json:"flame"`
		Amounts  []amounts           `json:"amounts"`
		Sources  map[string][]string `json:"sources"`
	}{summary, p.Headline(), newFlame(p, summary), nil, map[string][]string{}}
	for _, function := range summary.Functions {
		data.Amounts = append(data.Amounts, amounts{p.Amount(function.Self), p.Amount(function.Total)})
	}
	for _, line := range summary.Lines {
		if _, isRead := data.Sources[line.File]; !isRead && len(data.Sources) < maxProfiledFiles {
			data.Sources[line.File] = readLines(line.File)
		}
	}
	parts := []string{"flame", "source"}
	return page{kind: "profile", modules: parts, styles: parts, Heading: "Profile", Subject: subject, Data: data}.render()
}
