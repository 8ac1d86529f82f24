package native

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// TestNearest compares the rounding of exact sums with that of math/big, ties and subnormals included.
func TestNearest(t *testing.T) {
	mpfr, err := LoadMPFR()
	if err != nil {
		t.Fatal(err)
	}
	floats, random := NewFloats(4, 256), rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		a := math.Ldexp(float64(random.Int64N(1<<53)>>random.IntN(53)), -random.IntN(60))
		b := math.Ldexp(float64(random.IntN(7)-3), -random.IntN(120))
		scale := math.Ldexp(float64(2*random.IntN(2)-1), []int{0, -1074, -1030, -140, 100, 1000}[random.IntN(6)])
		floats[0].SetFloat(a)
		floats[1].SetFloat(b)
		floats[2].SetFloat(scale)
		mpfr.Apply(expr.Add, &floats[3], &floats[0], &floats[1], Down)
		mpfr.Apply(expr.Mul, &floats[3], &floats[3], &floats[2], Down)
		exact := new(big.Float).SetPrec(256).Add(big.NewFloat(a), big.NewFloat(b))
		double, _ := exact.Mul(exact, big.NewFloat(scale)).Float64()
		single, _ := exact.Float32()
		if floats[3].Nearest(expr.Binary64) != double || floats[3].Nearest(expr.Binary32) != float64(single) {
			t.Fatalf("(%x + %x) * %x: got %x and %x, want %x and %x", a, b, scale,
				floats[3].Nearest(expr.Binary64), floats[3].Nearest(expr.Binary32), double, single)
		}
		if got, want := floats[0].Compare(&floats[1]), big.NewFloat(a).Cmp(big.NewFloat(b)); got != want {
			t.Fatalf("comparing %x and %x gives %d", a, b, got)
		}
	}
}

func TestMissingLibraryNamesItsPackage(t *testing.T) {
	missing := mpfrLibrary()
	missing.linux, missing.darwin = []string{"libabsent.so.0"}, []string{"libabsent.dylib"}
	if _, err := missing.resolve([]string{"mpfr_add"}); err == nil || !strings.Contains(err.Error(), "libmpfr6") {
		t.Errorf("got %v", err)
	}
}
