package gcc

import (
	"os"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
)

const maxResponseDepth = 32

// expandResponseFiles replaces each @FILE by the arguments in it. As with gcc, one that cannot be read stays as it is.
func (c *Command) expandResponseFiles(args []string, depth int) ([]string, error) {
	var expanded []string
	for _, arg := range args {
		path, isResponse := strings.CutPrefix(arg, "@")
		if !isResponse {
			expanded = append(expanded, arg)
			continue
		}
		contents, err := os.ReadFile(path)
		if err != nil {
			expanded = append(expanded, arg)
			continue
		}
		if depth == maxResponseDepth {
			return nil, &diag.Error{Message: "response files nest too deeply at " + arg, Hint: "see whether it names itself"}
		}
		c.responseFiles = append(c.responseFiles, path)
		inner, err := c.expandResponseFiles(splitArguments(diag.TrimBOM(string(contents))), depth+1)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, inner...)
	}
	return expanded, nil
}

// splitArguments cuts text at white space. Either kind of quote keeps it
// together, and a backslash takes the next byte as it is, in quotes too.
func splitArguments(text string) []string {
	var args []string
	var current []byte
	var quote byte
	started := false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\' && i+1 < len(text):
			i++
			current = append(current, text[i])
		case quote != 0 && b == quote:
			quote = 0
		case quote == 0 && (b == '"' || b == '\''):
			quote = b
		case quote == 0 && strings.IndexByte(" \t\r\n\v\f", b) >= 0:
			if started {
				args = append(args, string(current))
			}
			current, started = current[:0], false
			continue
		default:
			current = append(current, b)
		}
		started = true
	}
	if started {
		args = append(args, string(current))
	}
	return args
}
