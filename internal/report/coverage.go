package report

import (
	"bytes"
	"cmp"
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
		s.homes, s.names = append(s.homes, directory), append(s.names, cmp.Or(name, file.Path))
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
	Totals       template.HTML
	Medium, High string
	Notices      []string
	// An index has Rows of what Entry names, with three columns for each of the Kinds.
	Entry string
	Kinds []string
	// A file's page has two tables, whose rows take the places of Rows later.
	Rows                   template.HTML
	HasMarks, HasFunctions bool
}

type coverageLink struct{ Name, Page string }

func topTrail() []coverageLink { return []coverageLink{{"All directories", "../" + CoverageIndex}} }

func kindTitle(kind lcov.Kind) string { return strings.ToUpper(kind.String()[:1]) + kind.String()[1:] }

// level names the colour of a figure.
func (s *CoverageSite) level(tally lcov.Tally) string {
	switch {
	case tally.Found == 0:
		return "none"
	case tally.Reaches(s.options.High):
		return "high"
	case tally.Reaches(s.options.Medium):
		return "medium"
	}
	return "low"
}

func (s *CoverageSite) render(path string, totals lcov.Totals, view coverageView) ([]byte, error) {
	percent := func(limit *big.Rat) string {
		digits, _ := limit.FloatPrec()
		return limit.FloatString(digits) + "%"
	}
	var header markup
	for _, kind := range s.summary.Kinds() {
		tally := totals[kind]
		header.raw("<tr><th>").raw(kindTitle(kind)).raw("</th>").tally(tally)
		header.raw("<td class=").raw(s.level(tally)).raw(">").raw(tally.String()).raw("</td></tr>\n")
		view.Kinds = append(view.Kinds, kindTitle(kind))
	}
	view.Totals, view.Medium, view.High = template.HTML(header), percent(s.options.Medium), percent(s.options.High)
	shown := s.blank
	shown.Heading, shown.View = "Coverage of "+view.Name, view
	if len(view.Trail) == 0 {
		shown.Heading = "Coverage"
	}
	const typicalFrame = 4 << 10
	text := bytes.NewBuffer(make([]byte, 0, len(shown.Style)+len(shown.Script)+typicalFrame))
	err := s.layout.Execute(text, shown)
	text.WriteString(CoveragePageMark(path))
	return text.Bytes(), err
}

func (m *markup) tally(tally lcov.Tally) {
	m.raw("<td>").number(tally.Hit).raw("</td><td>").number(tally.Found).raw("</td>")
}

// Index returns the page Indexes[i].
func (s *CoverageSite) Index(i int) ([]byte, error) {
	var rows markup
	if i == len(s.directories) {
		for j, directory := range s.directories {
			s.entry(&rows, coverageLink{directory.name, s.Indexes[j]}, directory.totals)
		}
		return s.render(s.Indexes[i], s.summary.Totals, coverageView{Name: "All directories", Detail: s.root, Entry: "Directory", Rows: template.HTML(rows)})
	}
	directory := s.directories[i]
	for _, j := range directory.files {
		s.entry(&rows, coverageLink{s.names[j], path.Base(s.Files[j])}, s.summary.Files[j].Totals)
	}
	return s.render(s.Indexes[i], directory.totals, coverageView{Trail: topTrail(), Name: directory.name, Entry: "File", Rows: template.HTML(rows)})
}

// entry appends a row of an index. A percentage sorts by its key, which is -1 if there is nothing to cover.
func (s *CoverageSite) entry(rows *markup, link coverageLink, totals lcov.Totals) {
	rows.raw(`<tr><td><a href="`).text(link.Page).raw(`">`).text(link.Name).raw("</a></td>")
	for _, kind := range s.summary.Kinds() {
		tally, share := totals[kind], "-1"
		if tally.Found > 0 {
			share = strconv.FormatFloat(tally.Percent(), 'f', -1, 64)
		}
		rows.raw(`<td class="share `).raw(s.level(tally)).raw(`" data-key="`).raw(share).raw(`" style="--share: `).raw(share).raw(`%">`)
		rows.raw(tally.String()).raw("</td>").tally(tally)
	}
	rows.raw("</tr>\n")
}
