package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/machine/model"
)

type calibrateFlags struct {
	driver.ModelChoice
	output  string
	seconds float64
	json    bool
}

func newCalibrate(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "calibrate [flags] [MNEMONIC...]",
		Short: "Measure this machine's instructions and correct its model",
		Long: "Measure the latency and throughput of instructions on this machine, and write a\n" +
			"model for `whet predict --model` that corrects the built-in one where they differ.",
		Example: "  whet calibrate -o host.model\n  whet calibrate --json vdivpd vpermps",
	}
	var own calibrateFlags
	set := command.Flags()
	set.StringVarP(&own.output, "output", "o", driver.StandardStream, "write the model to `OUT`")
	set.StringVar(&own.CPU, "cpu", driver.HostCPU, "correct the built-in model with this `NAME`")
	set.StringVar(&own.File, "model", "", "correct the model in `FILE`")
	set.Float64Var(&own.seconds, "seconds", 30, "give up on a busy machine after this many `SECONDS`")
	set.BoolVar(&own.json, "json", false, "report every measurement as JSON")
	command.RunE = func(_ *cobra.Command, mnemonics []string) error {
		if !(own.seconds > 0 && own.seconds < 1e6) {
			return driver.Usagef("--seconds must be a positive number")
		}
		if _, err := model.Find(own.CPU); err != nil && own.CPU != driver.HostCPU {
			return driver.UsageError{Err: err}
		}
		return own.run(streams, mnemonics)
	}
	return command
}

func (own *calibrateFlags) run(streams driver.Streams, mnemonics []string) error {
	session, err := driver.NewSession(driver.Options{CPU: driver.PortableCPU}, streams, modelInput(own.File))
	if err != nil {
		return err
	}
	defer session.Close()
	if err := session.CheckCompiledOutput(own.output); err != nil {
		return err
	}
	result, err := session.Calibrate(own.ModelChoice, mnemonics, own.seconds)
	if err != nil {
		return err
	}
	if result.Unmeasured > 0 {
		printf(streams.Err, "whet: %d benchmarks gave no figure, because the core was shared or lacks the instruction\n", result.Unmeasured)
	}
	if own.output != driver.StandardStream || !own.json {
		err = session.Write(own.output, []byte(result.Model))
	}
	if err != nil || !own.json {
		return err
	}
	return writeJSON(streams.Out, result)
}
