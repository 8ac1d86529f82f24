package loops

import "time"

// Gigahertz measures the processor's clock by a chain of multiplications, each of which takes
// three cycles on every core that whet compiles for. The quickest of many trials was not interrupted.
func Gigahertz() float64 {
	const trials, rounds, cyclesPerRound = 100, 20000, 4 * 3
	quickest := time.Hour
	for x, i := uint64(3), 0; i < trials && x != 0; i++ { // x stays odd; testing it keeps the chain
		start := time.Now()
		for range rounds {
			x *= x
			x *= x
			x *= x
			x *= x
		}
		quickest = min(quickest, time.Since(start))
	}
	return rounds * cyclesPerRound / float64(max(quickest, 1))
}
