package report

import (
	"strings"

	"github.com/whet-compiler/whet/internal/machine/predict"
)

// Loops returns a page with each loop's prediction, its ports as a heat map, and its dependence graph.
func Loops(files []string, predictions *predict.Report) ([]byte, error) {
	return page{kind: "loops", Heading: "Loops", Subject: strings.Join(files, ", "), Data: predictions}.render()
}
