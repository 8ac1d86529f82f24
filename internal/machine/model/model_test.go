package model

import (
	"reflect"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/machine"
)

func (m *Model) allCosts() map[machine.Form]Cost {
	costs := map[machine.Form]Cost{}
	for mnemonic, rows := range m.rows {
		for _, r := range rows {
			for operands := range strings.FieldsSeq(r.operands) {
				if cost, known := m.Cost(machine.Form{Mnemonic: mnemonic, Operands: operands}); known && operands != anyOperands {
					costs[machine.Form{Mnemonic: mnemonic, Operands: operands}] = cost
				}
			}
		}
	}
	return costs
}

func TestBuiltInModelsPrintAndReadBack(t *testing.T) {
	for _, cpu := range cpus {
		m, err := cpu.Load()
		if err != nil {
			t.Fatal(err)
		}
		if m.Name != cpu.Name || m.Architecture != cpu.Architecture || len(m.Schedulers) == 0 {
			t.Errorf("%s is called %s, for %s, with %d schedulers", cpu.Name, m.Name, m.Architecture, len(m.Schedulers))
		}
		whole, err := Read("whole", "\ufeff"+strings.ReplaceAll(cpu.Text(), "\n", "\r\n"))
		if err != nil || !reflect.DeepEqual(whole, m) {
			t.Errorf("%s differs as one text (%v)", cpu.Name, err)
		}
		costs := m.allCosts()
		again, err := Read("again", "name x\narchitecture x86-64\ndispatch 1\nretire 1\nwindow 1\nports "+strings.Join(m.Ports, " ")+"\n"+m.FormatCosts(costs))
		if err != nil || !reflect.DeepEqual(again.allCosts(), costs) {
			t.Errorf("%s's costs do not read back (%v)", cpu.Name, err)
		}
	}
}

func TestLaterLinesChangeOnlyWhatTheyName(t *testing.T) {
	m, err := Read("mine", "include ZEN3\ncost latency=7\n\t*: vaddpd\ncost ports=2*FP0|FP1:1.5+ALU0\n  y,y,y: vaddpd # why\n")
	if err != nil {
		t.Fatal(err)
	}
	for operands, want := range map[string]string{
		"x,x,x": "cost latency=7 slots=1 ports=FP2|FP3", "y,y,y": "cost latency=7 slots=1 ports=2*FP0|FP1:1.5+ALU0", "z,z,z": "",
	} {
		got := ""
		if cost, known := m.Cost(machine.Form{Mnemonic: "vaddpd", Operands: operands}); known {
			got = m.FormatCost(cost)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", operands, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "m: error: the model has no `name` line",
		"include zen9":                       `m:1:1: error: unknown CPU "zen9"; the known ones are haswell (HSW),`,
		"\ndispatch 0":                       `m:2:1: error: "0" is not a whole number from 1 to 4096`,
		"dispatsh 4":                         `m:1:1: error: unknown setting "dispatsh"`,
		"  x: a":                             "m:1:3: error: an indented line must follow a `cost` line",
		"ports A\ncost ports=B":              `m:2:1: error: unknown port "B"`,
		"ports A\ncost ports=A:NaN":          `m:2:1: error: "NaN" is not a number of cycles`,
		"cost delay=3":                       `m:1:1: error: a cost has latency`,
		"cost latency=1\n x":                 "m:2:2: error: expected operands, a colon and mnemonics",
		"include N1\ncost latency=1\n *: ad": "m:3:2: error: ad has no cost yet",
		"include N1\ncost slots=1\n x: add":  "m:3:2: error: add x has no cost yet",
		"scheduler 4":                        "m:1:1: error: a scheduler needs a size and its ports",
		"features magic":                     `m:1:1: error: unknown feature "magic"`,
	} {
		if _, err := Read("m", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestIdentify(t *testing.T) {
	for cpuinfo, want := range map[string]string{
		"vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 1\nmodel name\t: EPYC\n\nmodel\t: 17\n": "znver3",
		"vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 17\n":                                   "znver4",
		"vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\n":                                   "sapphirerapids",
		"vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 58\n":                                    "",
		"CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n":                                                   "neoverse-v2",
	} {
		if got := identify(strings.NewReader(cpuinfo)); got != want {
			t.Errorf("%q: got %q, want %q", cpuinfo, got, want)
		}
	}
}
