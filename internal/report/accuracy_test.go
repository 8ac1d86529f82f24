package report

import "testing"

func TestAccuracyPage(t *testing.T) {
	const hostile = `</script><img src="x">`
	original := &Program{Text: "exp(x) - 1", Cost: 6, Errors: map[string]float64{"bits": 40}, Overall: 40}
	improved := &Program{
		Text: "expm1(x)", Cost: 4, Errors: map[string]float64{"bits": 0.25}, Overall: 0.25,
		Derivations: [][]DerivationStep{{{"the original", original.Text}, {"rewritten", "expm1(x)"}}},
	}
	page, err := Accuracy("a.fpcore", []*Formula{{
		Name: "growth", Verdict: Improved, Variables: []string{"x"}, Precision: "binary64", Points: map[string]int{"bits": 2},
		Original: original, Improved: improved, Frontier: []*Program{improved, {Text: "longer", Cost: 9}},
		Diagnosis: &Diagnosis{Culprit: "exp(x) - 1", Cause: "its terms cancel", Input: []string{"1e-20"}},
		Samples:   &Samples{Inputs: [][]float64{{1e-20}, {-3}}, Before: []float64{62, 0}, After: []float64{0, 1}},
	}, {Name: hostile, Verdict: Failed, Error: hostile}})
	if err != nil {
		t.Fatal(err)
	}
	b := open(t, page)
	b.expect("#verdict", "improved, binary64")
	b.expect("td", "All bit patterns", "2", "40.00", "0.25")
	b.expect(".improved .line", "expm1(x)")
	b.expect(".fault", "At fault is exp(x) - 1: its terms cancel.")
	b.expect(".plots .axis", "x")
	b.expect(".plots .curve", "", "")
	b.expect(".frontier summary", "Cost 4, 0.25 bits chosen", "Cost 9, 0.00 bits ")
	b.expect(".derivation .line", "exp(x) - 1", "expm1(x)")
	b.click("#formulas button:nth-child(2)")
	b.expect("#title, .line", hostile, hostile)
}
