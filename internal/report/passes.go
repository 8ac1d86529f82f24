package report

import "strings"

// History is one function's text after each pass, kept as differences so that a large module fits.
type History struct {
	File   string `json:"file"`
	Symbol string `json:"symbol"`
	// Name is the function as the source spells it.
	Name  string `json:"name"`
	Steps []Step `json:"steps"`

	text string
}

// Step is the effect of one pass.
type Step struct {
	Pass string `json:"pass"`
	// Edits are empty if nothing changed.
	Edits []Edit `json:"edits,omitempty"`
}

// Record adds the function's text after a pass.
func (h *History) Record(pass, text string) {
	step := Step{Pass: pass}
	if text != h.text {
		step.Edits = difference(splitLines(h.text), splitLines(text))
	}
	h.Steps, h.text = append(h.Steps, step), text
}

// RecordIdle adds a pass that changed nothing.
func (h *History) RecordIdle(pass string) { h.Steps = append(h.Steps, Step{Pass: pass}) }

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// Passes returns a page that steps through the histories. Summaries describe the passes by name.
func Passes(files []string, histories []*History, summaries map[string]string) ([]byte, error) {
	return page{
		kind:    "passes",
		Heading: "Passes",
		Subject: strings.Join(files, ", "),
		Data:    map[string]any{"functions": append([]*History{}, histories...), "summaries": summaries},
	}.render()
}
