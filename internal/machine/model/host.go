package model

import (
	"bufio"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Host returns the processor that whet runs on, if Linux names one that has a model.
func Host() (CPU, bool) {
	file, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return CPU{}, false
	}
	defer func() { _ = file.Close() }()
	cpu, err := Find(identify(file))
	return cpu, err == nil
}

var intelModels = [...]struct {
	name    string
	numbers []int
}{
	{"haswell", []int{0x3c, 0x3f, 0x45, 0x46}},
	{"broadwell", []int{0x3d, 0x47, 0x4f, 0x56}},
	{"skylake", []int{0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}},
	{"cascadelake", []int{0x55}},
	{"icelake-client", []int{0x7d, 0x7e, 0x8c, 0x8d, 0xa7}},
	{"icelake-server", []int{0x6a, 0x6c}},
	{"alderlake", []int{0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac}},
	{"sapphirerapids", []int{0x8f, 0xcf}},
}

// identify names the first processor in the text of /proc/cpuinfo, or returns "".
func identify(cpuinfo io.Reader) string {
	fields := map[string]string{}
	for lines := bufio.NewScanner(cpuinfo); lines.Scan() && lines.Text() != ""; {
		name, value, _ := strings.Cut(lines.Text(), ":")
		fields[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	number, _ := strconv.Atoi(fields["model"])
	switch fields["vendor_id"] + " " + fields["cpu family"] {
	case "GenuineIntel 6":
		for _, known := range intelModels {
			if slices.Contains(known.numbers, number) {
				return known.name
			}
		}
	case "AuthenticAMD 23":
		if number < 0x30 {
			return "znver1"
		}
		return "znver2"
	case "AuthenticAMD 25":
		if number < 0x10 || 0x20 <= number && number < 0x60 {
			return "znver3"
		}
		return "znver4"
	}
	return map[string]string{
		"0x41 0xd0c": "neoverse-n1", "0x41 0xd4f": "neoverse-v2", "0x46 0x001": "a64fx", "0x43 0x0af": "thunderx2t99", "0x48 0xd01": "tsv110",
	}[fields["CPU implementer"]+" "+fields["CPU part"]]
}
