package x86

import (
	"slices"
	"strings"
)

// CPUNames returns every name that LookupCPU takes, in order.
func CPUNames() []string {
	names := []string{"native"}
	for i := range cpuFamilies {
		names = append(names, strings.Fields(cpuFamilies[i].names)...)
	}
	slices.Sort(names[1:])
	return names
}
