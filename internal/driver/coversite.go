package driver

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/cover/lcov"
	"github.com/whet-compiler/whet/internal/parallel"
	"github.com/whet-compiler/whet/internal/report"
)

// SiteOptions say where a coverage site's sources are, and how it looks.
type SiteOptions struct {
	report.CoverageOptions
	SourceRoots []string
}

// SourceProblems lists the paths of the sources that a site could not show as they were when the tests ran.
type SourceProblems struct {
	Missing, Changed []string
}

// WriteCoverageSite writes pages into a directory. Of what is there already,
// it replaces or removes only the pages of an earlier site.
func (s *Session) WriteCoverageSite(directory string, summary lcov.Summary, options SiteOptions) (SourceProblems, error) {
	site, err := report.NewCoverageSite(summary, options.CoverageOptions)
	if err != nil {
		return SourceProblems{}, err
	}
	folder := siteFolder(strings.TrimSuffix(directory, "/") + "/")
	pages := slices.Concat(site.Files, site.Indexes)
	if err := folder.prepare(pages); err != nil {
		return SourceProblems{}, err
	}
	problems, err := s.writeFilePages(folder, site, summary.Files, lcov.FindSources(summary.Files, options.SourceRoots))
	if err != nil {
		return problems, err
	}
	for i, name := range site.Indexes {
		page, err := site.Index(i)
		if err != nil {
			return problems, err
		}
		if err := s.Write(folder.path(name), page); err != nil {
			return problems, err
		}
	}
	return problems, folder.removeOthers(pages)
}

func (s *Session) writeFilePages(folder siteFolder, site *report.CoverageSite, files []lcov.FileSummary, places []string) (problems SourceProblems, err error) {
	sources := make([]report.CoveredSource, len(files))
	buffers := make([]struct {
		source bytes.Buffer
		page   []byte
	}, parallel.Workers(len(files)))
	err = parallel.Each(len(buffers), len(files), func(worker, i int) (err error) {
		defer parallel.Recover(&err, func() string { return "in the page for " + files[i].Path })
		own := &buffers[worker]
		source := readCoveredSource(&own.source, files[i].File, places[i])
		sources[i] = report.CoveredSource{Found: source.Found, Notice: source.Notice}
		if own.page, err = site.AppendFile(own.page[:0], i, source); err != nil {
			return err
		}
		return s.Write(folder.path(site.Files[i]), own.page)
	})
	for i, source := range sources {
		if !source.Found {
			problems.Missing = append(problems.Missing, files[i].Path)
		} else if source.Notice != "" {
			problems.Changed = append(problems.Changed, files[i].Path)
		}
	}
	return problems, err
}

func readCoveredSource(text *bytes.Buffer, file *lcov.File, place string) report.CoveredSource {
	if place == "" {
		return report.CoveredSource{Notice: "The source file was not found, so only its counts are shown."}
	}
	opened, err := os.Open(place)
	if text.Reset(); err == nil {
		_, err = text.ReadFrom(opened)
		_ = opened.Close()
	}
	if err != nil {
		return report.CoveredSource{Notice: fmt.Sprintf("The source file could not be read (%v), so only its counts are shown.", cause(err))}
	}
	source := report.CoveredSource{Found: true, Text: text.Bytes()}
	if line := file.FirstChangedLine(source.Text); line != 0 {
		source.Notice = fmt.Sprintf("The source has changed since the tests ran: line %d does not match its checksum.", line)
	}
	return source
}

// siteFolder is a site's directory, with a slash at its end.
type siteFolder string

func (f siteFolder) path(page string) string { return string(f) + page }

// prepare makes the pages' folders, once it has found that nothing of the user's is in the way.
func (f siteFolder) prepare(pages []string) error {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return problem("cannot make the directory %s: %v", f, cause(err))
	}
	var absent []string
	for _, page := range pages {
		if folder, name := path.Split(page); name == report.CoverageIndex && folder != "" {
			switch info, err := os.Lstat(f.path(path.Clean(folder))); {
			case err != nil:
				absent = append(absent, folder)
			case !info.IsDir():
				return f.inTheWay(path.Clean(folder), info, "a directory")
			}
		}
	}
	for _, page := range pages {
		if info, err := os.Lstat(f.path(page)); err == nil && !f.isOwnPage(page, info) {
			return f.inTheWay(page, info, "a page that whet wrote there")
		}
	}
	for _, folder := range absent {
		if err := os.Mkdir(f.path(folder), 0o777); err != nil {
			return problem("cannot make the directory %s: %v", f.path(folder), cause(err))
		}
	}
	return nil
}

func (f siteFolder) inTheWay(name string, info fs.FileInfo, wanted string) error {
	what := "is not " + wanted
	if info.Mode()&fs.ModeSymlink != 0 {
		what = "is a symbolic link"
	}
	return problem("%s is in the way: it %s", f.path(name), what).WithHint("remove it, or choose another directory with -o")
}

func (f siteFolder) isOwnPage(page string, info fs.FileInfo) bool {
	mark := report.CoveragePageMark(page)
	if !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(f.path(page))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	end := make([]byte, len(mark))
	_, err = file.ReadAt(end, info.Size()-int64(len(end)))
	return err == nil && string(end) == mark
}

// removeOthers removes an earlier site's pages that are not among these, and the folders that this empties.
func (f siteFolder) removeOthers(pages []string) error {
	slices.Sort(pages)
	folders, err := os.ReadDir(string(f))
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		// A folder that cannot be read is not the site's.
		entries, _ := os.ReadDir(f.path(folder.Name()))
		left := len(entries)
		for _, entry := range entries {
			page := folder.Name() + "/" + entry.Name()
			if _, current := slices.BinarySearch(pages, page); current || path.Ext(page) != ".html" {
				continue
			}
			if info, statError := entry.Info(); statError == nil && f.isOwnPage(page, info) {
				err, left = errors.Join(err, os.Remove(f.path(page))), left-1
			}
		}
		if left == 0 && len(entries) > 0 {
			err = errors.Join(err, os.Remove(f.path(folder.Name())))
		}
	}
	return err
}
