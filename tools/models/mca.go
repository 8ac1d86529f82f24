package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/model"
)

// llvm is a release of LLVM's tools.
type llvm string

func (l llvm) run(tool, input string, args ...string) (string, error) {
	command := exec.Command(tool+"-"+string(l), args...)
	var messages bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &messages
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%.2000s", tool, err, &messages)
	}
	return string(output), nil
}

// sample is an instruction that stands for its form.
type sample struct {
	form machine.Form
	text string
	// These describe an x86 instruction that accesses memory; twin is its form with a register instead.
	loads, stores bool
	load, twin    machine.Form
}

// table is what llvm-mca says about a processor.
type table struct {
	processor
	ports     []string
	resources map[string]model.PortSet
	costs     map[machine.Form]model.Cost
}

// separator is the operand of the instruction that follows each sample, so that
// the ones that llvm-mca skips leave a gap.
const separator = "0x7654"

func (l llvm) ask(p processor, samples []sample) (*table, error) {
	triple, between := "x86_64", "movl $"+separator+", %r15d"
	if p.architecture == machine.AArch64 {
		triple, between = "aarch64", "brk #"+separator // little else may follow movprfx
	}
	var input strings.Builder
	for _, s := range samples {
		input.WriteString(s.text + "\n" + between + "\n")
	}
	output, err := l.run("llvm-mca", input.String(), "-mtriple="+triple, "-mcpu="+p.name,
		"-instruction-tables=full", "-resource-pressure=false", "-print-imm-hex", "-skip-unsupported-instructions=any")
	if err != nil {
		return nil, err
	}
	return readTable(p, output, samples)
}

var (
	resourceLine = regexp.MustCompile(`^\[\d+\] +- (\w+):(\d+) *(.*)`)
	// Micro-operations, latency, throughput, marks, bypass latency, and the rest.
	instructionLine = regexp.MustCompile(`^ *(\d+) +(\d+) +[\d.]+ +[*U ]*(\d+) +(\S+)`)
	resourceUse     = regexp.MustCompile(`(\w+)(?:\[(?:(\d+),)?(\d+)\])?`)
)

func readTable(p processor, output string, samples []sample) (*table, error) {
	t := &table{processor: p, resources: map[string]model.PortSet{}, costs: map[machine.Form]model.Cost{}}
	resources, instructions, _ := strings.Cut(output, "Instructions:")
	t.readResources(resources)
	next := 0
	for line := range strings.Lines(instructions) {
		if strings.Contains(line, separator) {
			next++
		} else if fields := instructionLine.FindStringSubmatch(line); fields != nil && next < len(samples) {
			t.costs[samples[next].form] = t.readCost(fields)
		}
	}
	if next != len(samples) {
		return nil, fmt.Errorf("llvm-mca answered for %d of %d instructions", next, len(samples))
	}
	return t, nil
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns match only digits, or nothing for 0
	return n
}

// readResources makes a port of each unit of a resource, and resolves the groups.
func (t *table) readResources(text string) {
	groups := map[string][]string{}
	for line := range strings.Lines(text) {
		fields := resourceLine.FindStringSubmatch(strings.TrimSpace(line))
		switch {
		case fields == nil || strings.HasSuffix(fields[1], "Invalid"):
		case fields[3] != "":
			groups[fields[1]] = strings.Split(fields[3], ", ")
		default:
			name := strings.TrimPrefix(fields[1], t.prefix)
			if digits, isPort := strings.CutPrefix(name, "Port"); isPort {
				name = "P" + strconv.Itoa(number(digits))
			}
			for unit := range number(fields[2]) {
				t.resources[fields[1]] |= 1 << len(t.ports)
				if t.ports = append(t.ports, name); fields[2] != "1" {
					t.ports[len(t.ports)-1] += string(rune('a' + unit))
				}
			}
		}
	}
	for group, members := range groups {
		for _, member := range members {
			t.resources[group] |= t.resources[member]
		}
	}
}

func (t *table) portsNamed(names string) (set model.PortSet) {
	for i, port := range t.ports {
		if slices.Contains(strings.Fields(names), port) {
			set |= 1 << i
		}
	}
	return set
}

// readCost undoes LLVM's habit of charging a resource's cycles to every group that contains it.
func (t *table) readCost(fields []string) model.Cost {
	cost := model.Cost{Slots: number(fields[1]), Latency: number(fields[2])}
	cycles := map[model.PortSet]int{}
	for _, use := range resourceUse.FindAllStringSubmatch(fields[4], -1) {
		if ports := t.resources[use[1]]; ports != 0 {
			cycles[ports] = max(cycles[ports], cmp.Or(number(use[3]), 1)-number(use[2]))
		}
	}
	sets := slices.SortedFunc(maps.Keys(cycles), func(a, b model.PortSet) int { return cmp.Or(a.Count()-b.Count(), cmp.Compare(a, b)) })
	for i, set := range sets {
		for _, smaller := range sets[:i] {
			if smaller&^set == 0 {
				cycles[set] -= max(cycles[smaller], 0)
			}
		}
		cost.Uses = append(cost.Uses, uses(set, cycles[set], cost.Slots, t.architecture)...)
	}
	if t.architecture == machine.AArch64 {
		// LLVM counts what issues; these cores dispatch nearly every instruction as one or two.
		cost.Slots = min(cost.Slots, max(1, (len(cost.Uses)+1)/2))
		if bypass := number(fields[3]); bypass < cost.Latency {
			cost.Accumulate = max(bypass, 1)
		}
	}
	return cost
}

// uses decides whether some cycles on a set of ports are that many micro-operations, or a long one.
func uses(ports model.PortSet, cycles, microOperations int, architecture machine.Architecture) []model.Use {
	const longestPipelined = 4
	if cycles <= microOperations || architecture == machine.AArch64 && cycles <= longestPipelined {
		return slices.Repeat([]model.Use{{Ports: ports, Cycles: 1}}, max(cycles, 0))
	}
	return []model.Use{{Ports: ports, Cycles: float64(cycles)}}
}
