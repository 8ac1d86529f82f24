package legalize

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

// A reciprocal goes wrong first just below a multiple of the divisor, and at the top.
func TestReciprocal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		width := 8 << random.IntN(4)
		precision := 1 + random.IntN(width)
		divisor := random.Uint64() >> (65 - width) >> random.IntN(width-2)
		if divisor&(divisor-1) == 0 {
			continue
		}
		low, shift, fits := reciprocal(divisor, width, precision)
		multiplier := new(big.Int).SetUint64(low)
		if !fits {
			multiplier.SetBit(multiplier, width, 1)
		}
		top := ^uint64(0) >> (64 - precision)
		for _, x := range []uint64{top, top - top%divisor, (top - top%divisor - 1) & top, random.Uint64() & top} {
			got := new(big.Int).SetUint64(x)
			if got.Mul(got, multiplier).Rsh(got, uint(width+shift)); got.Uint64() != x/divisor {
				t.Fatalf("%d / %d in %d of %d bits gives %d", x, divisor, precision, width, got)
			}
		}
	}
}
