package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// project makes up source files, and what two test suites ran of them.
type project struct {
	random *rand.Rand
	source bytes.Buffer
	line   int
	suites [2]suite
}

// suite holds one test suite's records for the current source file.
type suite struct {
	declared, counted, branches, lines bytes.Buffer
	// calls is how often the current function ran, or -1 if this suite's build lacks it.
	calls int64
}

// generate writes sources under root until the tracefiles have about a size.
func generate(root string, tracefiles [2]string, size int) error {
	p := project{random: rand.New(rand.NewPCG(1, 2))}
	var outputs [2]*os.File
	for i, path := range tracefiles {
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil {
			outputs[i], err = os.Create(path)
		}
		if err != nil {
			return err
		}
	}
	for number, written := 0, 0; written < len(outputs)*size; number++ {
		const filesInFolder = 24
		folder := filepath.Join(root, fmt.Sprintf("library%d/part%d", number/filesInFolder/8, number/filesInFolder%8))
		class := fmt.Sprintf("%s%s%d", p.word(), p.word(), number)
		path := filepath.Join(folder, class+".cpp")
		p.file(class)
		if err := errors.Join(os.MkdirAll(folder, 0o777), os.WriteFile(path, p.source.Bytes(), 0o666)); err != nil {
			return err
		}
		for i := range p.suites {
			s := &p.suites[i]
			n, err := fmt.Fprintf(outputs[i], "TN:\nSF:%s\n%s%s%s%send_of_record\n", path, &s.declared, &s.counted, &s.branches, &s.lines)
			if err != nil {
				return err
			}
			written += n
		}
	}
	return errors.Join(outputs[0].Close(), outputs[1].Close())
}

func (p *project) word() string {
	words := [...]string{"Mesh", "Solver", "Grid", "Field", "Buffer", "Stencil", "Matrix", "Boundary", "Flux", "Cell", "Index", "Residual"}
	return words[p.random.IntN(len(words))]
}

// skewed returns a number from 1 to limit, small ones as often as large ones on a logarithmic scale.
func (p *project) skewed(limit float64) int64 { return int64(math.Pow(limit, p.random.Float64())) }

func (p *project) file(class string) {
	p.source.Reset()
	p.line, p.suites = 0, [2]suite{}
	p.text("#include \"%s.h\"", class)
	for number := range 3 + p.skewed(150) {
		p.function(class, fmt.Sprintf("update%s%s%d", p.word(), p.word(), number))
	}
}

func (p *project) function(class, name string) {
	parameters := [...][2]string{
		{"", "v"},
		{"const double *values, size_t count", "PKdm"},
		{"std::vector<double> &values", "RSt6vectorIdSaIdEE"},
		{"const std::string &label, int step", "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEi"},
	}[p.random.IntN(4)]
	symbol := fmt.Sprintf("_ZN8numerics%d%s%d%sE%s", len(class), class, len(name), name, parameters[1])
	p.text("")
	p.text("// Brings the %s up to date with its %s.", p.word(), p.word())
	for i := range p.suites {
		s := &p.suites[i]
		switch chance := p.random.IntN(100); {
		case chance < 2:
			s.calls = -1
			continue
		case chance < 20:
			s.calls = 0
		default:
			s.calls = p.skewed(1e7)
		}
		fmt.Fprintf(&s.declared, "FN:%d,%s\n", p.line+1, symbol)
		fmt.Fprintf(&s.counted, "FNDA:%d,%s\n", s.calls, symbol)
	}
	calls := [2]int64{p.suites[0].calls, p.suites[1].calls}
	p.statement(calls, "void %s::%s(%s) {", class, name, parameters[0])
	for range 1 + p.skewed(40) {
		if p.random.IntN(4) > 0 {
			p.statement(calls, "  auto next%s = scale * own%s[i] + %d;", p.word(), p.word(), p.random.IntN(100))
		} else {
			p.decision(calls)
		}
	}
	p.statement(calls, "}")
}

func (p *project) decision(calls [2]int64) {
	p.statement(calls, "  if (own%s->size() < limit%s) {", p.word(), p.word())
	var taken [2]int64
	for i, count := range calls {
		switch branches := &p.suites[i].branches; {
		case count == 0:
			fmt.Fprintf(branches, "BRDA:%d,0,0,-\nBRDA:%[1]d,0,1,-\n", p.line)
		case count > 0:
			taken[i] = count * p.random.Int64N(6) / 5
			fmt.Fprintf(branches, "BRDA:%d,0,0,%d\nBRDA:%[1]d,0,1,%[3]d\n", p.line, taken[i], count-taken[i])
		}
	}
	p.statement(taken, "    log << \"growing the %s\" << grow(&own%s);", p.word(), p.word())
	p.text("  }")
}

func (p *project) text(format string, args ...any) {
	p.line++
	fmt.Fprintf(&p.source, format, args...)
	p.source.WriteByte('\n')
}

func (p *project) statement(counts [2]int64, format string, args ...any) {
	p.text(format, args...)
	for i, count := range counts {
		if s := &p.suites[i]; s.calls >= 0 {
			fmt.Fprintf(&s.lines, "DA:%d,%d\n", p.line, count)
		}
	}
}
