package polyhedron

import (
	"math/rand/v2"
	"testing"
)

const variables, side = 3, 4

func hasSolution(system []Inequality, point []int64) bool {
	if len(point) < variables {
		for x := int64(-side); x <= side; x++ {
			if hasSolution(system, append(point, x)) {
				return true
			}
		}
		return false
	}
	for _, row := range system {
		sum := row.Const
		for v, x := range point {
			sum += int64(row.Coefficients[v]) * x
		}
		if sum < 0 {
			return false
		}
	}
	return true
}

// The oracle tries every point of a box.
func TestAgreesWithEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var solver Solver
	empty, shown := 0, 0
	for range 3000 {
		var system []Inequality
		for v := range 2 * variables {
			wall := Inequality{Const: side}
			wall.Coefficients[v/2] = int32(v%2*2 - 1)
			system = append(system, wall)
		}
		for range 2 + random.IntN(4) {
			row := Inequality{Const: random.Int64N(17) - 10}
			for v := range variables {
				row.Coefficients[v] = random.Int32N(7) - 3
			}
			system = append(system, row)
		}
		contradicts := solver.Contradicts(system, variables)
		if !hasSolution(system, nil) {
			empty++
		} else if contradicts {
			t.Fatalf("%v has a solution", system)
		}
		if contradicts {
			shown++
		}
	}
	if empty < 500 || shown < empty*9/10 {
		t.Errorf("showed %d of %d systems to be empty", shown, empty)
	}
}

func TestRoundsToIntegers(t *testing.T) {
	// 24x lies between -15 and -1, as for two fields of an array of structs.
	system := []Inequality{{15, [MaxVariables]int32{24}}, {-1, [MaxVariables]int32{-24}}}
	if !new(Solver).Contradicts(system, 1) {
		t.Error("no multiple of 24 lies between -15 and -1")
	}
}
