package source

import (
	"regexp"
	"strings"
)

// CloseChevrons rewrites launches spelled `f << <grid, block >> >(...)`, as
// editors for C++ leave them, which nvcc takes and clang does not. Nothing changes its line or column.
func CloseChevrons(text string) (closed string, changed bool) {
	if !strings.Contains(text, "<< <") && !strings.Contains(text, ">> >") {
		return text, false
	}
	launch := regexp.MustCompile(`(operator\s*)?<< ?<[^;"]*?>> ?>\s*\(`)
	closed = launch.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "operator") {
			return match
		}
		if rest, isApart := strings.CutPrefix(match, "<< <"); isApart {
			match = "<<< " + rest
		}
		if end := strings.LastIndexByte(match, '>'); match[end-1] == ' ' {
			match = match[:end-len(">> ")] + " >>>" + match[end+1:]
		}
		return match
	})
	return closed, closed != text
}
