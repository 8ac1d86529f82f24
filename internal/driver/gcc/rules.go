package gcc

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/driver"
)

// ruleOptions are the -M flags, which ask for make rules that list each source's headers.
type ruleOptions struct {
	// mode is -M or -MM for rules alone, -MD or -MMD for rules beside the output, or "".
	mode      string
	file      string
	flags     []string
	hasTarget bool
}

func addRuleFlag(c *Command, f flag) error {
	switch f.name {
	case "-M", "-MM":
		c.stopAt(driver.ToPreprocessed)
		c.rules.mode = f.name
	case "-MD", "-MMD":
		if !c.rules.areTheOutput() {
			c.rules.mode = f.name
		}
	case "-MF":
		c.rules.file = f.value
	default:
		c.rules.flags = append(c.rules.flags, f.args...)
		c.rules.hasTarget = c.rules.hasTarget || f.name == "-MT" || f.name == "-MQ"
	}
	return nil
}

// addPreprocessorFlags takes -Wp, whose -MD and -MMD name their file.
func addPreprocessorFlags(c *Command, f flag) error {
	mode, file, _ := strings.Cut(f.value, ",")
	if (mode == "-MD" || mode == "-MMD") && file != "" && !strings.Contains(file, ",") {
		c.rules.mode, c.rules.file = mode, file
		return nil
	}
	return toFrontEnd(c, f)
}

func (r ruleOptions) areTheOutput() bool { return r.mode == "-M" || r.mode == "-MM" }

// ruleFlags returns what clang needs to write an input's rule. It sees no -o, so it is told the target.
func (c *Command) ruleFlags(input driver.Input) []string {
	if c.rules.mode == "" {
		return nil
	}
	flags := slices.Concat([]string{c.rules.mode}, c.rules.flags)
	switch {
	case c.rules.hasTarget:
		return flags
	case c.output == "" || c.stops && c.stage == driver.ToPreprocessed:
		return append(flags, "-MQ", input.Stem()+".o")
	}
	return append(flags, "-MQ", c.output)
}

// ruleFile returns where an input's rule goes.
func (c *Command) ruleFile(input driver.Input) string {
	switch {
	case c.rules.file != "":
		return c.rules.file
	case c.rules.areTheOutput():
		return cmp.Or(c.output, driver.StandardStream)
	case c.output != "" && c.output != driver.StandardStream:
		return strings.TrimSuffix(c.output, filepath.Ext(c.output)) + ".d"
	}
	return input.Stem() + ".d"
}

// writeRules writes each file of rules once, however many inputs share it.
func (c *Command) writeRules(session *driver.Session, results []driver.Result) error {
	var paths []string
	rules := map[string][]byte{}
	for _, result := range results {
		if result.Dependencies == "" {
			continue
		}
		path := c.ruleFile(result.Input)
		if rules[path] == nil {
			paths = append(paths, path)
		}
		rules[path] = append(rules[path], result.Dependencies...)
	}
	for _, path := range paths {
		if err := session.Write(path, rules[path]); err != nil {
			return err
		}
	}
	return nil
}
