package cli

import (
	"encoding/json"
	"io"

	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// remarkJSON is the shape of a remark that scripts rely on.
type remarkJSON struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Function string `json:"function"`
	Pass     string `json:"pass"`
	Applied  bool   `json:"applied"`
	Message  string `json:"message"`
}

// The topics of remarks. Calls far outnumber loops, so they are shown only on request.
const (
	loopRemarks   = "loops"
	inlineRemarks = "inline"
	allRemarks    = "all"
)

func remarkTopics() []string { return []string{loopRemarks, inlineRemarks, allRemarks} }

func (j job) chosenRemarks(results []driver.Result) (chosen []pass.Remark) {
	topic := j.flags.remarks
	for _, result := range results {
		for _, remark := range result.Remarks {
			if topic == allRemarks || (topic == inlineRemarks) == (remark.Pass == "inline") {
				chosen = append(chosen, remark)
			}
		}
	}
	return chosen
}

func (j job) remarksJSON(results []driver.Result) []remarkJSON {
	list := []remarkJSON{}
	for _, remark := range j.chosenRemarks(results) {
		at := remark.Position
		list = append(list, remarkJSON{at.File, at.Line, at.Column, remark.Function, remark.Pass, remark.Applied, remark.Message})
	}
	return list
}

// reportRemarks prints remarks, if they were asked for: as diagnostics, or as JSON on jsonStream.
func (j job) reportRemarks(results []driver.Result, jsonStream io.Writer) error {
	if j.flags.json {
		return writeJSON(jsonStream, map[string]any{"remarks": j.remarksJSON(results)})
	}
	for _, remark := range j.chosenRemarks(results) {
		printf(j.streams.Err, "%v: remark: in %s: %s [%s]\n", remark.Position, driver.SourceName(remark.Function), remark.Message, remark.Pass)
	}
	return nil
}

// reportAskedRemarks is for commands whose --json is about something else.
func (j job) reportAskedRemarks(results []driver.Result) error {
	if j.flags.remarks == "" {
		return nil
	}
	return j.reportRemarks(results, j.streams.Err)
}

func writeJSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
