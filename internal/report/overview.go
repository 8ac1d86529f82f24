package report

import (
	"github.com/whet-compiler/whet/internal/overview"
	"github.com/whet-compiler/whet/internal/profile"
)

// Overview returns a page with all that is known of a program beside its source. readLines returns a file's lines, or nothing.
func Overview(subject string, o *overview.Overview, p *profile.Profile, readLines func(path string) []string) ([]byte, error) {
	summary := p.Summary()
	data := struct {
		*overview.Overview
		Headline string              `json:"headline"`
		Flame    flame               `json:"flame"`
		Starts   []overview.Place    `json:"starts"`
		Sources  map[string][]string `json:"sources"`
	}{o, p.Headline(), newFlame(p, summary), nil, map[string][]string{}}
	for _, function := range summary.Functions {
		data.Starts = append(data.Starts, overview.Place{File: function.File, Line: function.Line})
	}
	for _, file := range o.Files {
		data.Sources[file.Path] = readLines(file.Path)
	}
	parts := []string{"flame", "source", "plot"}
	return page{kind: "overview", modules: append(parts, "panels"), styles: parts, Heading: "Report", Subject: subject, Data: data}.render()
}
