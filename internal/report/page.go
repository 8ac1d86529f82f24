// Package report owns every HTML page that whet writes. A page is one file
// that works offline, and all of them share a layout and a stylesheet.
package report

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"slices"
	"strings"
)

//go:embed assets
var assets embed.FS

// page is what the layout needs. The page's kind names its files in assets:
// KIND.html defines "sidebar" and "content", KIND.css follows the common
// stylesheet, and KIND.js finds Data as JSON in the element "data".
type page struct {
	kind string
	// modules are the scripts that KIND.js imports, besides layout.js, and styles the stylesheets that go with them.
	modules, styles []string
	// Heading says what the page shows, and Subject of which files.
	Heading, Subject string
	Data             any
	// View is for KIND.html alone, on a page that shows its content without a script.
	View   any
	Style  template.CSS
	Script template.JS
}

func (p page) render() ([]byte, error) {
	layout, err := p.prepare()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = layout.Execute(&text, p)
	return text.Bytes(), err
}

// prepare sets the page's style and script, and returns the template for all pages of its kind.
func (p *page) prepare() (*template.Template, error) {
	style, err := concatenate(".css", slices.Concat([]string{"layout"}, p.styles, []string{p.kind})...)
	if err != nil {
		return nil, err
	}
	script, err := concatenate(".js", slices.Concat([]string{"layout"}, p.modules, []string{p.kind})...)
	if err != nil {
		return nil, err
	}
	p.Style, p.Script = template.CSS(style), template.JS(script)
	return template.ParseFS(assets, "assets/layout.html", "assets/"+p.kind+".html")
}

// concatenate joins assets. A script's imports are only for the type checker, since all share one scope here.
func concatenate(extension string, names ...string) (string, error) {
	var text strings.Builder
	for _, name := range names {
		file, err := fs.ReadFile(assets, "assets/"+name+extension)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(string(file)) {
			if !strings.HasPrefix(line, "import ") {
				text.WriteString(line)
			}
		}
	}
	return text.String(), nil
}
