package gcc

import (
	"strings"

	"github.com/whet-compiler/whet/internal/driver"
)

// flag is one flag as the user gave it.
type flag struct {
	// args are the one or two arguments that spell it.
	args []string
	// name is the pattern that matched, without its mark, and value what followed.
	name, value string
	// negated says that it is the -fno- or -mno- form of name.
	negated bool
}

func (f flag) String() string { return strings.Join(f.args, " ") }

// action is what a flag does to a command.
type action func(*Command, flag) error

// row gives the flags that match any of some patterns their action. A pattern
// that ends in * matches any further text, and one that ends in ? takes a value
// either joined to it or as the next argument. The longest pattern wins.
type row struct {
	patterns string
	apply    action
}

type table []row

// match finds the flag that args start with.
func (t table) match(args []string) (flag, action, error) {
	f := flag{args: args[:1]}
	text := args[0]
	pattern, apply := t.lookup(text)
	if apply == nil && (strings.HasPrefix(text, "-fno-") || strings.HasPrefix(text, "-mno-")) {
		text, f.negated = strings.Replace(text, "no-", "", 1), true
		pattern, apply = t.lookup(text)
	}
	if apply == nil {
		return f, nil, driver.Usagef("unrecognized command-line option %s", args[0])
	}
	f.name = strings.TrimRight(pattern, "*?")
	f.value = text[len(f.name):]
	if strings.HasSuffix(pattern, "?") && f.value == "" {
		if len(args) == 1 || args[1] == "" {
			return f, nil, driver.Usagef("%s needs a value", f.name)
		}
		f.args, f.value = args[:2], args[1]
	}
	return f, apply, nil
}

func (t table) lookup(text string) (best string, apply action) {
	for _, row := range t {
		for pattern := range strings.FieldsSeq(row.patterns) {
			name := strings.TrimRight(pattern, "*?")
			if len(pattern) > len(best) && (text == name || name != pattern && strings.HasPrefix(text, name)) {
				best, apply = pattern, row.apply
			}
		}
	}
	return best, apply
}
