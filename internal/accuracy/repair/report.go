package repair

// Report is what `whet improve` says of a program. Its numbers are finite; those that may not be are text.
type Report struct {
	// Findings are the losses above the threshold, worst first.
	Findings []Finding `json:"findings"`
	// Diff holds every patch, as one unified diff. It is empty if there is none.
	Diff string `json:"diff"`
	// IsRooted says that it changes a file outside the current directory. That file's path starts at the root.
	IsRooted bool `json:"rooted,omitempty"`
	// Runs is how many times the program was run.
	Runs int `json:"runs"`
	// Seconds has the processor time of each run. Only they differ from one study to the next.
	Seconds []float64 `json:"seconds,omitempty"`
	// Failure says how the program ended, if not with status 0: "exited with status 3".
	Failure string `json:"failure,omitempty"`
	// Expressions counts those that were probed and ran.
	Expressions int `json:"expressions"`
}

// Cause says why bits are lost.
type Cause string

// The causes.
const (
	Cancellation Cause = "cancellation"
	Overflow     Cause = "overflow"
	Underflow    Cause = "underflow"
	// Magnification is that of a rounded argument by a function, as in log(1 + x).
	Magnification Cause = "magnified rounding"
	Accumulation  Cause = "accumulation"
	// Upstream means that the expression only reveals errors that its inputs already had.
	Upstream Cause = "upstream"
)

// Finding is an expression or a running sum that loses accuracy.
type Finding struct {
	// File is as clang names it. Line and Column are 0 for IR without line tables.
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Function string `json:"function"`
	// Type is "float" or "double".
	Type string `json:"type"`
	// Expression is the code that is inaccurate, and Operation the part of it that is at fault.
	Expression string `json:"expression"`
	Operation  string `json:"operation"`
	// Bits is the most that is lost in one execution, and MeanBits the mean over all.
	Bits       float64 `json:"bits"`
	MeanBits   float64 `json:"mean_bits"`
	Executions uint64  `json:"executions"`
	Cause      Cause   `json:"cause"`
	// Explanation says it in a sentence.
	Explanation string  `json:"explanation"`
	Example     Example `json:"example"`
	// Variables are the expression's inputs, in the order of each point's.
	Variables []Variable `json:"variables"`
	// Points are the sampled executions. Those of a sum have one input, the number of terms.
	Points []Point `json:"points"`
	// Fix is nil if there is none. Advice says why, or what it leaves undone.
	Fix    *Fix   `json:"fix,omitempty"`
	Advice string `json:"advice,omitempty"`
}

// Variable is an input, with the range of its samples.
type Variable struct {
	Name  string  `json:"name"`
	Least float64 `json:"least"`
	Most  float64 `json:"most"`
}

// Example is an execution that shows the loss.
type Example struct {
	// Inputs has a value for each of the finding's variables.
	Inputs   []string `json:"inputs"`
	Computed string   `json:"computed"`
	Truth    string   `json:"truth"`
}

// Point is the bits of error at some inputs. Without a fix, After equals Before.
type Point struct {
	Inputs []float64 `json:"inputs"`
	Before float64   `json:"before"`
	After  float64   `json:"after"`
}

// Fix is a more accurate computation that the run in higher precision has confirmed.
type Fix struct {
	// Code is the new expression or statements.
	Code string `json:"code"`
	// Diff is the patch for this finding alone. If it is empty, Code is only a suggestion, and Obstacle says why.
	Diff     string `json:"diff,omitempty"`
	Obstacle string `json:"obstacle,omitempty"`
	// Bits is the most error that is left, against the run in higher precision.
	Bits float64 `json:"bits"`
	// CyclesBefore and CyclesAfter are the machine model's cost of one execution.
	CyclesBefore float64 `json:"cycles_before"`
	CyclesAfter  float64 `json:"cycles_after"`
	// Seconds is what that adds to the whole run, at 3 GHz. It may be negative.
	Seconds float64 `json:"seconds"`
}
