package report

import (
	"bytes"
	"html/template"
	"math/big"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/cover/lcov"
)

// CoverageIndex is the name of a coverage site's first page, and of each folder's.
const CoverageIndex = "index.html"

// CoverageSite is a set of pages: an index of directories, an index of each
// one's files, and for each file its source and its functions.
type CoverageSite struct {
	// Indexes and Files are the pages' paths, which are safe and distinct on any file system whatever
	// the sources are called. Files goes with the summary's files, and the site's own index is last.
	Indexes, Files []string

	summary     lcov.Summary
	options     CoverageOptions
	root        string
	directories []*coveredDirectory
	// homes and names give each file's directory, and its name there.
	homes  []*coveredDirectory
	names  []string
	blank  page
	layout *template.Template
}

// CoverageOptions say how a site looks.
type CoverageOptions struct {
	Title string
	// Medium and High are the percentages from which coverage is shown as such.
	Medium, High *big.Rat
}

type coveredDirectory struct {
	name, folder string
	files        []int
	totals       lcov.Totals
}

// NewCoverageSite plans the pages for a summary.
func NewCoverageSite(summary lcov.Summary, options CoverageOptions) (*CoverageSite, error) {
	site := &CoverageSite{summary: summary, options: options, blank: page{kind: "coverage", Subject: options.Title}}
	site.groupFiles()
	site.namePages()
	var err error
	site.layout, err = site.blank.prepare()
	return site, err
}

// groupFiles sorts the files into directories, named without the start that they all share.
func (s *CoverageSite) groupFiles() {
	byName := map[string]*coveredDirectory{}
	for i, file := range s.summary.Files {
		parent, name := path.Split(lcov.Slashed(file.Path))
		directory := byName[parent]
		if directory == nil {
			directory = &coveredDirectory{name: parent}
			byName[parent], s.directories = directory, append(s.directories, directory)
		}
		directory.files = append(directory.files, i)
		directory.totals.Add(file.Totals)
		s.homes, s.names = append(s.homes, directory), append(s.names, name)
		if i == 0 {
			s.root = parent
		}
		// Each directory keeps at least its last part.
		for s.root != "" && (s.root == parent || !strings.HasPrefix(parent, s.root)) {
			s.root, _ = path.Split(s.root[:len(s.root)-1])
		}
	}
	if s.root == "/" {
		s.root = ""
	}
	for _, directory := range s.directories {
		switch name := directory.name[len(s.root):]; name {
		case "":
			directory.name = "."
		case "/":
			directory.name = name
		default:
			directory.name = name[:len(name)-1]
		}
	}
	slices.SortStableFunc(s.directories, func(a, b *coveredDirectory) int { return strings.Compare(a.name, b.name) })
}

func (s *CoverageSite) namePages() {
	s.Files = make([]string, len(s.summary.Files))
	folders := nameSet{CoverageIndex: 1}
	for _, directory := range s.directories {
		directory.folder = folders.claim(directory.name, "")
		s.Indexes = append(s.Indexes, directory.folder+"/"+CoverageIndex)
		pages := nameSet{CoverageIndex: 1}
		for _, i := range directory.files {
			s.Files[i] = directory.folder + "/" + pages.claim(s.names[i], ".html")
		}
	}
	s.Indexes = append(s.Indexes, CoverageIndex)
}

// nameSet counts the uses of each name in one folder, in lower case.
type nameSet map[string]int

// claim returns an unused name, like text, that needs no escaping in a path or a URL.
func (n nameSet) claim(text, extension string) string {
	const longest = 100
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, text)
	// Web servers and CI systems hide names that start with a dot or an underscore.
	if name = strings.Trim(name[max(0, len(name)-longest):], "-._"); name == "" {
		name = "top"
	}
	key := strings.ToLower(name) + extension
	if n[key]++; n[key] > 1 {
		name += "~" + strconv.Itoa(n[key])
	}
	return name + extension
}

// CoveragePageMark returns the last line of the page at a path in a site. It tells
// the page from the user's files, among which are copies of pages.
func CoveragePageMark(path string) string {
	return "<!-- whet cover html may replace or remove this page, " + path + " -->\n"
}

// coverageView is what coverage.html shows.
type coverageView struct {
	// Trail leads from the site's index to this page, which is called Name.
	Trail        []coverageLink
	Name, Detail string
	Figures      []coverageFigure
	Medium, High string
	Notices      []string
	// An index has Entries, of the kind named Entry.
	Entry   string
	Entries []coverageEntry
	// A file's page has the rows of two tables.
	Source, Functions template.HTML
	HasMarks          bool
}

type coverageLink struct{ Name, Page string }

type coverageEntry struct {
	coverageLink
	Figures []coverageFigure
}

type coverageFigure struct {
	lcov.Tally
	Name, Level string
	// Share is the percentage, or -1 if there is nothing to cover.
	Share float64
}

func (s *CoverageSite) figures(totals lcov.Totals) (figures []coverageFigure) {
	for _, kind := range s.summary.Kinds() {
		tally, name := totals[kind], kind.String()
		figure := coverageFigure{Tally: tally, Name: strings.ToUpper(name[:1]) + name[1:], Level: "none", Share: -1}
		if tally.Found > 0 {
			figure.Share, figure.Level = tally.Percent(), "low"
			if tally.Reaches(s.options.High) {
				figure.Level = "high"
			} else if tally.Reaches(s.options.Medium) {
				figure.Level = "medium"
			}
		}
		figures = append(figures, figure)
	}
	return figures
}

func (s *CoverageSite) render(to *bytes.Buffer, path string, totals lcov.Totals, view coverageView) error {
	percent := func(limit *big.Rat) string {
		digits, _ := limit.FloatPrec()
		return limit.FloatString(digits) + "%"
	}
	view.Figures, view.Medium, view.High = s.figures(totals), percent(s.options.Medium), percent(s.options.High)
	shown := s.blank
	shown.Heading, shown.View = "Coverage of "+view.Name, view
	if len(view.Trail) == 0 {
		shown.Heading = "Coverage"
	}
	err := s.layout.Execute(to, shown)
	to.WriteString(CoveragePageMark(path))
	return err
}

// WriteIndex appends the page Indexes[i].
func (s *CoverageSite) WriteIndex(to *bytes.Buffer, i int) error {
	if i == len(s.directories) {
		view := coverageView{Name: "All directories", Detail: s.root, Entry: "Directory"}
		for j, directory := range s.directories {
			view.Entries = append(view.Entries, coverageEntry{coverageLink{directory.name, s.Indexes[j]}, s.figures(directory.totals)})
		}
		return s.render(to, s.Indexes[i], s.summary.Totals, view)
	}
	directory := s.directories[i]
	view := coverageView{Trail: topTrail(), Name: directory.name, Entry: "File"}
	for _, j := range directory.files {
		view.Entries = append(view.Entries, coverageEntry{coverageLink{s.names[j], path.Base(s.Files[j])}, s.figures(s.summary.Files[j].Totals)})
	}
	return s.render(to, s.Indexes[i], directory.totals, view)
}

func topTrail() []coverageLink { return []coverageLink{{"All directories", "../" + CoverageIndex}} }
