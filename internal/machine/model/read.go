package model

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/machine"
)

// Limits that keep a mistyped figure from exhausting time or memory.
const (
	maxPorts  = 64
	maxFigure = 4096
)

// Read parses a model's text. File is what errors call it.
func Read(file, text string) (*Model, error) {
	r := reader{Model: &Model{TakenBranches: 1, LineBytes: 64, VectorBytes: 16, Mispredict: 16, L1: 32, L2: 256, rows: make(map[string][]row, 2048)}}
	if err := r.read(file, diag.TrimBOM(text)); err != nil {
		return nil, err
	}
	for _, required := range []struct {
		setting string
		given   bool
	}{
		{"name", r.Name != ""}, {"architecture", r.Architecture != ""}, {"ports", len(r.Ports) > 0},
		{"dispatch", r.Dispatch > 0}, {"retire", r.Retire > 0}, {"window", r.Window > 0},
	} {
		if !required.given {
			failure := &diag.Error{Position: diag.Position{File: file}, Message: "the model has no `" + required.setting + "` line"}
			return nil, failure.WithHint("to change a built-in model, start with a line such as `include znver4`")
		}
	}
	return r.Model, nil
}

type reader struct {
	*Model
	// current is the cost line that rows now fall under.
	current *change
}

func (r *reader) read(file, text string) error {
	offset := 0
	for line := range strings.Lines(text) {
		content, _, _ := strings.Cut(line, "#")
		if content = strings.TrimSpace(content); content != "" {
			if err := r.readLine(content, line[0] == ' ' || line[0] == '\t'); err != nil {
				return diag.At(file, text, offset+strings.Index(line, content), "%v", err)
			}
		}
		offset += len(line)
	}
	r.current = nil
	return nil
}

func (r *reader) readLine(content string, indented bool) error {
	if indented {
		return r.readRow(content)
	}
	words := strings.Fields(content)
	setting, values := words[0], words[1:]
	r.current = nil
	if setting == "cost" {
		return r.readCost(values)
	}
	figures := map[string]*int{
		"dispatch": &r.Dispatch, "retire": &r.Retire, "window": &r.Window,
		"taken-branches": &r.TakenBranches, "line-bytes": &r.LineBytes, "vector-bytes": &r.VectorBytes,
		"mispredict": &r.Mispredict, "l1-kib": &r.L1, "l2-kib": &r.L2,
	}
	if target := figures[setting]; target != nil {
		return parseFigure(target, strings.Join(values, " "), 1)
	}
	return r.readSetting(setting, values)
}

func (r *reader) readSetting(setting string, values []string) error {
	value := strings.Join(values, " ")
	switch setting {
	case "include":
		text, found := builtInText(value)
		if !found {
			return unknownCPU(value)
		}
		return r.read(value, text)
	case "name":
		r.Name = value
	case "checked":
		r.Checked = value
	case "architecture":
		if r.Architecture = machine.Architecture(value); r.Architecture != machine.X86 && r.Architecture != machine.AArch64 {
			return fmt.Errorf("the architecture must be %s or %s", machine.X86, machine.AArch64)
		}
	case "ports":
		return r.addPorts(values)
	case "scheduler":
		return r.readScheduler(values)
	case "fuses":
		r.Fuses = values
	case "lacks":
		r.Lacks = values
	case "features":
		return r.readFeatures(values)
	default:
		return fmt.Errorf("unknown setting %q", setting)
	}
	return nil
}

func parseFigure(target *int, text string, least int) (err error) {
	if *target, err = strconv.Atoi(text); err != nil || *target < least || *target > maxFigure {
		return fmt.Errorf("%q is not a whole number from %d to %d", text, least, maxFigure)
	}
	return nil
}

func (r *reader) addPorts(names []string) error {
	for _, name := range names {
		if !slices.Contains(r.Ports, name) {
			r.Ports = append(r.Ports, name)
		}
	}
	if len(r.Ports) > maxPorts {
		return fmt.Errorf("a model can have at most %d ports", maxPorts)
	}
	return nil
}

func (r *reader) readFeatures(features []string) error {
	idioms := map[string]machine.Idiom{"zero-idioms": machine.Zeroing, "general-moves": machine.GeneralMove, "vector-moves": machine.VectorMove}
	r.Eliminates, r.BindsPorts, r.Unlaminates = nil, false, false
	for _, feature := range features {
		switch idiom, isIdiom := idioms[feature]; {
		case isIdiom:
			r.Eliminates = append(r.Eliminates, idiom)
		case feature == "binds-ports":
			r.BindsPorts = true
		case feature == "unlaminates":
			r.Unlaminates = true
		default:
			return fmt.Errorf("unknown feature %q", feature)
		}
	}
	return nil
}

// readScheduler reads SIZE[+OVERFLOW] PORT..., and takes the ports from any earlier scheduler.
func (r *reader) readScheduler(values []string) (err error) {
	if len(values) < 2 {
		return errors.New("a scheduler needs a size and its ports")
	}
	var s Scheduler
	size, overflow, hasOverflow := strings.Cut(values[0], "+")
	if err = parseFigure(&s.Size, size, 1); err == nil && hasOverflow {
		err = parseFigure(&s.Overflow, overflow, 0)
	}
	if err == nil {
		s.Ports, err = r.parsePorts(values[1:])
	}
	for i := range r.Schedulers {
		r.Schedulers[i].Ports &^= s.Ports
	}
	r.Schedulers = append(slices.DeleteFunc(r.Schedulers, func(old Scheduler) bool { return old.Ports == 0 }), s)
	return err
}

func (r *reader) parsePorts(names []string) (set PortSet, err error) {
	for _, name := range names {
		port := slices.Index(r.Ports, name)
		if port < 0 {
			return 0, fmt.Errorf("unknown port %q; the ports so far are: %s", name, strings.Join(r.Ports, " "))
		}
		set |= 1 << port
	}
	return set, nil
}

func (r *reader) readCost(fields []string) (err error) {
	c := new(change)
	for _, field := range fields {
		switch name, value, _ := strings.Cut(field, "="); name {
		case "latency":
			c.setsLatency, err = true, parseFigure(&c.Latency, value, 0)
		case "accumulate":
			c.setsAccumulate, err = true, parseFigure(&c.Accumulate, value, 0)
		case "slots":
			c.setsSlots, err = true, parseFigure(&c.Slots, value, 0)
		case "ports":
			c.setsUses = true
			c.Uses, err = r.parseUses(value)
		default:
			err = fmt.Errorf("a cost has latency, accumulate, slots and ports, but no %q", name)
		}
		if err != nil {
			return err
		}
	}
	r.current = c
	return nil
}

// parseUses reads "none", or terms such as 2*P0|P1:4 joined by plus signs.
func (r *reader) parseUses(text string) (uses []Use, err error) {
	if text == "none" {
		return nil, nil
	}
	for term := range strings.SplitSeq(text, "+") {
		count, use := 1, Use{Cycles: 1}
		if times, rest, repeated := strings.Cut(term, "*"); repeated {
			if term, err = rest, parseFigure(&count, times, 1); err != nil {
				return nil, err
			}
		}
		names, cycles, held := strings.Cut(term, ":")
		if held {
			if use.Cycles, err = strconv.ParseFloat(cycles, 64); err != nil || !(use.Cycles >= 0.01 && use.Cycles <= maxFigure) {
				return nil, fmt.Errorf("%q is not a number of cycles from 0.01 to %d", cycles, maxFigure)
			}
		}
		if use.Ports, err = r.parsePorts(strings.Split(names, "|")); err != nil {
			return nil, err
		}
		uses = append(uses, slices.Repeat([]Use{use}, count)...)
	}
	return uses, nil
}

func (r *reader) readRow(content string) error {
	operands, mnemonics, _ := strings.Cut(content, ":")
	if r.current == nil {
		return errors.New("an indented line must follow a `cost` line")
	}
	if operands = strings.TrimSpace(operands); operands == "" || mnemonics == "" {
		return errors.New("expected operands, a colon and mnemonics, as in `y,y,y: vaddpd vaddps`")
	}
	for mnemonic := range strings.FieldsSeq(mnemonics) {
		earlier := r.rows[mnemonic]
		if len(earlier) == 0 && (!r.current.setsUses || operands == anyOperands) {
			return fmt.Errorf("%s has no cost yet, so it needs its operands and `ports=`", mnemonic)
		}
		if !r.current.setsUses && operands != anyOperands && !r.pricesAny(mnemonic, operands) {
			return fmt.Errorf("%s %s has no cost yet, so it needs `ports=`", mnemonic, operands)
		}
		r.rows[mnemonic] = append(earlier, row{operands, r.current})
	}
	return nil
}

func (r *reader) pricesAny(mnemonic, operands string) bool {
	return slices.ContainsFunc(strings.Fields(operands), func(each string) bool {
		_, known := r.Cost(machine.Form{Mnemonic: mnemonic, Operands: each})
		return known
	})
}
