package cli

import (
	"fmt"
	"strings"

	"github.com/whet-compiler/whet/internal/driver"
)

func bisect(j job, args []string, check string) error {
	if err := j.CheckHost(); err != nil {
		return err
	}
	verdict, err := j.Bisect(j.inputs, args, check)
	if err != nil {
		return err
	}
	if j.flags.json {
		return writeJSON(j.streams.Out, verdict)
	}
	_, err = j.streams.Out.WriteString(describeVerdict(verdict))
	return err
}

func describeVerdict(v driver.Verdict) string {
	if v.Culprit == driver.NoCulprit {
		return fmt.Sprintf("No difference: after all %d steps the program behaves as it does unoptimized.\n", v.Steps)
	}
	if v.Step == 0 {
		return "With no pass run, but the optimizing back end, " + v.Symptom + ".\n" +
			"The fault is in the back end, unless the program's behaviour is undefined.\n"
	}
	var text strings.Builder
	printf(&text, "After step %d of %d, %s.\n  pass:     %s\n", v.Step, v.Steps, v.Symptom, v.Pass)
	if v.Function != "" {
		printf(&text, "  function: %s\n", v.Function)
	}
	printf(&text, "  file:     %s\n", v.File)
	if v.Culprit == driver.BackEndCulprit {
		text.WriteString("That IR works with the -O0 back end, so the fault is probably in the optimizing one.\n")
	} else {
		text.WriteString("The fault is in that pass, unless the program's behaviour is undefined. --html shows what it changes.\n")
	}
	return text.String()
}
