package x86

import (
	"slices"
	"strings"
)

// CPUNames returns every name that LookupCPU takes, in order.
func CPUNames() []string {
	names := []string{"native"}
	for _, family := range cpuFamilies {
		names = append(names, strings.Fields(family.names)...)
	}
	slices.Sort(names[1:])
	return names
}
