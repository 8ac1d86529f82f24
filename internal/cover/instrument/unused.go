package instrument

// clang emits no static or inline function that nothing uses. Its own coverage
// mapping lists those outside system headers, and a header that calls them by
// their symbols' names makes a second run emit them. Having it emit everything
// would take seconds for immintrin.h alone, and fail.

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// callerOfUnused is part of every name in the header.
const callerOfUnused = "__whet_unused"

// MappingFlags make clang print IR with a coverage mapping, given the path of CounterFilter.
// Mapping the functions that are used would take time quadratic in their number of exits.
func MappingFlags(filter string) []string {
	return append(StatementFlags(filter), "-w", "-S", "-emit-llvm", "-o", "-", "-Xclang", "-disable-llvm-passes", "-Xclang", "-fcoverage-mapping")
}

// HeaderForUnused returns a header that uses the functions which such IR names, or nothing if there are none.
func HeaderForUnused(mapping string, isDevice bool) string {
	// A static function's name follows its file's.
	unused := regexp.MustCompile(`__profn_.* c"(?:.*[:;])?([\w$.]+)"`).FindAllStringSubmatch(mapping, -1)
	if len(unused) == 0 {
		return ""
	}
	side := ""
	if isDevice {
		side = "__attribute__((device)) "
	}
	var declarations, calls strings.Builder
	for i, match := range unused {
		fmt.Fprintf(&declarations, "%svoid %s%d(void) __asm__(%q);\n", side, callerOfUnused, i, match[1])
		fmt.Fprintf(&calls, "  %s%d();\n", callerOfUnused, i)
	}
	// A static function is emitted last, when the names already belong to the user's declarations.
	return fmt.Sprintf("#pragma clang system_header\n%s%sstatic void %s_list(void) {\n%s}\n%[2]svoid %[3]s(void) { %[3]s_list(); }\n",
		&declarations, side, callerOfUnused, &calls)
}

// removeCallersOfUnused leaves the functions that they have served to emit unused again.
func removeCallersOfUnused(m *ir.Module) {
	m.RemoveSymbols(func(s *ir.Symbol) bool { return strings.Contains(s.Name, callerOfUnused) })
}
