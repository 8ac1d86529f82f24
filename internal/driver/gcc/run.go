package gcc

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/whet-compiler/whet/internal/driver"
)

// Run does what the command line asks. The banner names whet and its version.
func (c *Command) Run(streams driver.Streams, banner string) error {
	session, err := driver.NewSession(c.options, streams, c.inputs)
	if err != nil {
		return err
	}
	defer session.Close()
	session.Protect(c.responseFiles)
	switch {
	case c.question != nil:
		return answer(session, c.question.String())
	case c.wantsVersion:
		if _, err := fmt.Fprintf(streams.Out, "%s\nFront end: ", banner); err != nil {
			return err
		}
		return session.AskClang("--version")
	case c.options.Verbose:
		_, _ = fmt.Fprintln(streams.Err, banner)
		if !c.hasFiles() {
			return session.AskClang("-v")
		}
	}
	for _, input := range c.inputs {
		if c.stops && input.Language.Kind == driver.LinkerFile {
			_, _ = fmt.Fprintf(streams.Err, "whet: warning: %s is not used, because nothing is linked\n", input.Path)
		}
	}
	return c.build(session)
}

// answer leaves a question to the tool that knows. Versions and headers are the front end's, since its macros are what sources see.
func answer(session *driver.Session, question string) error {
	switch {
	case strings.HasSuffix(question, "version"):
		return session.AskClang("-dumpversion")
	case strings.HasSuffix(question, "-print-file-name=include"), strings.HasSuffix(question, "-print-resource-dir"):
		return session.AskClang(question)
	}
	return session.AskCC(question)
}

func (c *Command) build(session *driver.Session) error {
	tasks := driver.Tasks(c.inputs)
	for i, task := range tasks {
		if tasks[i].DependencyFlags = c.ruleFlags(task.Input); c.rules.mode != "" {
			if err := session.CheckCompiledOutput(c.ruleFile(task.Input)); err != nil {
				return err
			}
			if !c.rules.areTheOutput() && c.output != "" && c.output != driver.StandardStream && c.output != os.DevNull && driver.IsSamePlace(c.ruleFile(task.Input), c.output) {
				return driver.Usagef("the rules for make and the output cannot both be written to %s", c.output)
			}
		}
	}
	var results []driver.Result
	var err error
	switch {
	case !c.stops:
		results, err = session.Build(c.inputs, tasks, cmp.Or(c.output, "a.out"), c.link)
	case c.stage >= driver.ToAssembly:
		results, err = session.BuildEach(tasks, c.stage, c.output)
	default:
		results, err = session.Compile(tasks, c.stage)
		if err == nil && c.stage == driver.ToPreprocessed && !c.rules.areTheOutput() {
			err = writePreprocessed(session, results, cmp.Or(c.output, driver.StandardStream))
		}
	}
	if err != nil {
		return err
	}
	return c.writeRules(session, results)
}

func writePreprocessed(session *driver.Session, results []driver.Result, path string) error {
	var text []byte
	for _, result := range results {
		text = append(text, result.Output...)
	}
	return session.Write(path, text)
}
