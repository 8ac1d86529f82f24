// Package report owns every HTML page that whet writes. A page is one file
// that works offline, and all of them share a layout and a stylesheet.
package report

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
)

//go:embed assets
var assets embed.FS

// page is what the layout needs. The page's kind names its files in assets:
// KIND.html defines "sidebar" and "content", KIND.css follows the common
// stylesheet, and KIND.js finds Data as JSON in the element "data".
type page struct {
	kind string
	// Heading says what the page shows, and Subject of which files.
	Heading, Subject string
	Data             any
	Style            template.CSS
	Script           template.JS
}

func (p page) render() ([]byte, error) {
	layout, err := template.ParseFS(assets, "assets/layout.html", "assets/"+p.kind+".html")
	if err != nil {
		return nil, err
	}
	var files [3][]byte
	for i, name := range []string{"layout.css", p.kind + ".css", p.kind + ".js"} {
		if files[i], err = fs.ReadFile(assets, "assets/"+name); err != nil {
			return nil, err
		}
	}
	p.Style, p.Script = template.CSS(files[0])+template.CSS(files[1]), template.JS(files[2])
	var text bytes.Buffer
	err = layout.Execute(&text, p)
	return text.Bytes(), err
}
