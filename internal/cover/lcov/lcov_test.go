package lcov

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/whet-compiler/whet/internal/diag"
)

// read adds up tracefiles, which are called a, b and so on.
func read(texts ...string) (*Trace, error) {
	trace := new(Trace)
	for i, text := range texts {
		if err := trace.Read(string(rune('a'+i)), strings.NewReader(text)); err != nil {
			return nil, err
		}
	}
	return trace, nil
}

func mustRead(t *testing.T, texts ...string) *Trace {
	t.Helper()
	trace, err := read(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func written(t *testing.T, trace *Trace) string {
	t.Helper()
	var text strings.Builder
	if err := trace.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// mergeCases returns the lines of each paragraph of merges.txt, by their signs.
func mergeCases(t testing.TB) (cases []map[string][]string) {
	text, err := os.ReadFile("testdata/merges.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, paragraph := range strings.Split(string(text), "\n\n")[1:] {
		parts := map[string][]string{}
		for line := range strings.Lines(paragraph) {
			sign, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			if sign == "<" || sign == ">" {
				rest = strings.ReplaceAll(rest, "|", "\n") + "\n"
			}
			parts[sign] = append(parts[sign], rest)
		}
		cases = append(cases, parts)
	}
	return cases
}

func TestMerges(t *testing.T) {
	totals := regexp.MustCompile(`(?m)^(L|FN|BR|MC)[FH]:.*\n`)
	for _, c := range mergeCases(t) {
		trace, err := read(c["<"]...)
		if want := c["!"]; err != nil || want != nil {
			if err == nil || want == nil || !strings.HasPrefix(err.Error(), want[0]) {
				t.Errorf("%q: got error %v, want %q", c["<"], err, want)
			}
			continue
		}
		got, want := written(t, trace), strings.Join(c[">"], "")
		if again := written(t, mustRead(t, got)); again != got {
			t.Errorf("%q reads back as %q", got, again)
		}
		if !totals.MatchString(want) {
			got = totals.ReplaceAllString(got, "")
		}
		if got != want {
			t.Errorf("%q:\ngot  %q\nwant %q", c["<"], got, want)
		}
		if !slices.EqualFunc(trace.Warnings(), c["?"], func(w Warning, want string) bool { return strings.HasPrefix(w.String(), want) }) {
			t.Errorf("%q: got warnings %v, want %q", c["<"], trace.Warnings(), c["?"])
		}
	}
}

const twoSections = "TN:\nSF:a.c\nFN:1,f\nFNDA:12,f\nBRDA:1,0,0,-\nBRDA:1,0,1,10\nDA:1,12\nLF:1\nLH:1\nend_of_record\nTN:\nSF:b.c\nDA:10,345\nend_of_record\n"

func compress(t *testing.T, text string) string {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	return compressed.String()
}

func TestEncodings(t *testing.T) {
	want := written(t, mustRead(t, twoSections))
	half := strings.LastIndex(twoSections, "TN:")
	for name, text := range map[string]string{
		"CRLF":          strings.ReplaceAll(twoSections, "\n", "\r\n"),
		"marks":         "\ufeff" + twoSections[:half] + "\ufeff" + twoSections[half:],
		"no last break": strings.TrimSpace(twoSections),
		"spaces":        strings.ReplaceAll(twoSections, "\n", " \n"),
		"gzip":          compress(t, twoSections[:half]) + compress(t, twoSections[half:]),
	} {
		var trace Trace
		if err := trace.Read(name, iotest.OneByteReader(strings.NewReader(text))); err != nil || written(t, &trace) != want {
			t.Errorf("%s: %v, %q", name, err, written(t, &trace))
		}
	}
	long := strings.Repeat("f", 3*readChunk)
	if got := written(t, mustRead(t, "SF:a.c\nFN:1,"+long+"\nend_of_record")); !strings.Contains(got, "FNDA:0,"+long+"\n") {
		t.Error("a long name is lost")
	}
	for text, want := range map[string]string{
		"\xff\xfeT\x00N\x00:\x00\n\x00":               "UTF-16",
		"SF:a.c\nFN:1,f\x00\x00\x00\nend_of_record\n": "NUL",
		"SF:a.c\rDA:1,1\rend_of_record\r":             "carriage return",
		strings.ReplaceAll(twoSections, "\n", "\r"):   "carriage return",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// Only a cut between two sections leaves no sign.
func TestTruncation(t *testing.T) {
	for _, whole := range []string{twoSections, compress(t, twoSections)} {
		for length := len("TN:"); length < len(whole); length++ {
			text := whole[:length]
			if _, err := read(text); !strings.HasSuffix(strings.TrimSpace(text), "end_of_record") && (err == nil || !strings.Contains(err.Error(), "truncated")) {
				t.Errorf("%q: got %v", text, err)
			}
		}
	}
}

// Sections of very different sizes, in any order, must sum as a map does.
func TestRandomSums(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var text strings.Builder
		want := map[string]uint64{}
		for range 1 + random.IntN(20) {
			fmt.Fprintf(&text, "TN:t%d\nSF:a.c\n", random.IntN(3))
			for range random.IntN(1 << random.IntN(8)) {
				line, way, count := random.IntN(60), random.IntN(3), random.Uint64N(3)
				fmt.Fprintf(&text, "DA:%d,%d\nFN:%[1]d,f%[1]d\nFNDA:%[2]d,f%[1]d\nBRDA:%[1]d,0,%[3]d,%[2]d\n", line, count, way)
				for _, key := range []string{fmt.Sprint("line", line), fmt.Sprint("f", line), fmt.Sprint(line, way)} {
					want[key] += count
				}
			}
			text.WriteString("end_of_record\n")
		}
		sum, got := mustRead(t, text.String()).Summary().Files[0].Combined, map[string]uint64{}
		for _, line := range sum.Lines {
			got[fmt.Sprint("line", line.Number)] = line.Count
		}
		for _, function := range sum.Functions {
			got[function.Name] = function.Count
		}
		for _, branch := range sum.Branches {
			got[fmt.Sprint(branch.Line, branch.Number)] = branch.Count
		}
		if !maps.Equal(got, want) || len(want) != len(sum.Lines)+len(sum.Functions)+len(sum.Branches) {
			t.Fatalf("%s\ngot  %v\nwant %v", &text, got, want)
		}
	}
}

func TestPercentages(t *testing.T) {
	for tally, want := range map[Tally]string{
		{0, 0}: "-", {0, 5}: "0.0%", {1, 100_000}: "0.1%", {139, 222}: "62.6%", {99_999, 100_000}: "99.9%", {7, 7}: "100.0%",
	} {
		if got := tally.String(); got != want {
			t.Errorf("%d of %d: got %s, want %s", tally.Hit, tally.Found, got, want)
		}
	}
	if !(Tally{29, 100}).Reaches(big.NewRat(29, 1)) || (Tally{79_999, 100_000}).Reaches(big.NewRat(80, 1)) {
		t.Error("a limit is not compared exactly")
	}
}

func TestFilter(t *testing.T) {
	paths := []string{"/usr/include/a.h", "/home/me/usr/src/b.c", "src/[id].js", "tests/deep/c.c", "contests/d.cc", `C:\work\src\e.c`}
	for pattern, want := range map[string]string{
		"/usr/*": "0", "/usr": "0", "*/tests/*": "3", "tests/": "3", "*tests*": "34", "*.c": "135", "?.h": "0", "src/*": "125",
		"./src/*": "2", "src/**/*.c": "15", "[id].js": "2", `C:\work\*`: "5", "C:/*": "5", "*": "012345", "(": "", "\xff": "",
	} {
		include, exclude, got := NewFilter([]string{pattern}, nil), NewFilter([]string{"*"}, []string{pattern}), ""
		for i, path := range paths {
			if include.Keep(path) == exclude.Keep(path) {
				t.Errorf("%q both includes and excludes %s, or neither", pattern, path)
			} else if include.Keep(path) {
				got += fmt.Sprint(i)
			}
		}
		if got != want || (len(include.Unused()) > 0) != (want == "") {
			t.Errorf("%q: matches %q, want %q; unused: %q", pattern, got, want, include.Unused())
		}
	}
}

func TestFindSources(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"here.c", "app/src/near.js", "app/coverage/beside.js", "root/lib/a.c", "root/lib/b.c", "root/util.c"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	want := map[string]string{
		"here.c": "here.c", `src\near.js`: "app/src/near.js", "beside.js": "app/coverage/beside.js", "lib/a.c": "root/lib/a.c",
		"/ci/job/lib/a.c": "root/lib/a.c", "/ci/job/lib/b.c": "root/lib/b.c", "/ci/job/made/util.c": ".", os.DevNull: ".", "root": ".",
	}
	var trace Trace
	for path := range want {
		if err := trace.Add(&Section{Path: path, Origin: diag.Position{File: "app/coverage/lcov.info"}}); err != nil {
			t.Fatal(err)
		}
	}
	files := trace.Summary().Files
	for i, got := range FindSources(files, []string{"root"}) {
		if path := files[i].Path; filepath.Clean(got) != want[path] {
			t.Errorf("%s: got %q, want %q", path, got, want[path])
		}
	}
}

func TestChecksums(t *testing.T) {
	// coverage.py wrote these.
	file := mustRead(t, "SF:s.py\nDA:1,1,2vnuRfCjwdePsJhOl40BOg\nDA:3,1,ZWyNsuiFu+GjJsYxSC4GFw\nend_of_record").Files()[0]
	for source, want := range map[string]uint32{
		"def f(a, b):\n\n        return 1\n": 0, "\ufeffdef f(a, b):\r\n\r\n        return 1": 0, "def f(a, b):\n\n        return 2\n": 3,
	} {
		if got := file.FirstChangedLine([]byte(source)); got != want {
			t.Errorf("%q: got line %d, want %d", source, got, want)
		}
	}
}

// FuzzRead checks that an error has a place, and that what is read can be written without loss.
func FuzzRead(f *testing.F) {
	for _, c := range mergeCases(f) {
		f.Add(c["<"][0], c["<"][len(c["<"])-1])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		trace, err := read(first, second)
		if err != nil {
			if placed, ok := errors.AsType[*diag.Error](err); !ok || placed.File == "" {
				t.Fatalf("%v has no place", err)
			}
			return
		}
		text := written(t, trace)
		files, again := trace.Files(), mustRead(t, text).Files()
		if !slices.EqualFunc(files, again, func(a, b *File) bool {
			return a.Path == b.Path && slices.EqualFunc(a.Sections, b.Sections, func(a, b *Section) bool { return a.Totals() == b.Totals() })
		}) {
			t.Fatalf("%q reads back otherwise", text)
		}
	})
}
