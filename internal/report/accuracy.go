package report

// Formula is what `whet improve` says of one problem, on the page and as JSON.
type Formula struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Error says why it failed. Then nothing further is set.
	Error     string   `json:"error,omitempty"`
	Variables []string `json:"variables,omitempty"`
	Precision string   `json:"precision,omitempty"`
	// Points counts those that the errors were measured on, by kind.
	Points    map[string]int `json:"points,omitempty"`
	Original  *Program       `json:"original,omitempty"`
	Improved  *Program       `json:"improved,omitempty"`
	Frontier  []*Program     `json:"frontier,omitempty"`
	Diagnosis *Diagnosis     `json:"diagnosis,omitempty"`
	Timings   []Timing       `json:"timings,omitempty"`
	// Samples are for the page alone.
	Samples *Samples `json:"samples,omitempty"`
}

// Verdict is how the study of a formula ended.
type Verdict string

// The verdicts.
const (
	Improved        Verdict = "improved"
	AlreadyAccurate Verdict = "already accurate"
	NotImproved     Verdict = "no safe improvement found"
	Measured        Verdict = "measured"
	Failed          Verdict = "failed"
)

// Program is one way to compute a formula.
type Program struct {
	// Text is for reading, and Code is in the language that was asked for.
	Text string `json:"text"`
	Code string `json:"code,omitempty"`
	Cost int    `json:"cost"`
	// Errors has the mean bits of error by kind of point, and Overall their weighted mean.
	Errors  map[string]float64 `json:"errors"`
	Overall float64            `json:"overall"`
	// Derivations has the steps that led to each branch.
	Derivations [][]DerivationStep `json:"derivations,omitempty"`
}

// DerivationStep is a formula and how it came from the one before.
type DerivationStep struct {
	How  string `json:"how"`
	Text string `json:"text"`
}

// Diagnosis names the subexpression at fault, and an input that shows it. Numbers are text, since they may be NaN.
type Diagnosis struct {
	Culprit  string   `json:"culprit"`
	Cause    string   `json:"cause"`
	Input    []string `json:"input"`
	Computed string   `json:"computed"`
	Truth    string   `json:"truth"`
	Bits     float64  `json:"bits"`
}

// Timing is the time that a phase took.
type Timing struct {
	Phase   string  `json:"phase"`
	Seconds float64 `json:"seconds"`
}

// Samples are the points of the plots.
type Samples struct {
	Inputs [][]float64 `json:"inputs"`
	Before []float64   `json:"before"`
	After  []float64   `json:"after"`
}

// Accuracy returns a page that plots each formula's error before and after.
func Accuracy(subject string, formulas []*Formula) ([]byte, error) {
	parts := []string{"plot"}
	return page{kind: "accuracy", modules: parts, styles: parts, Heading: "Accuracy", Subject: subject, Data: formulas}.render()
}
