package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// firstCollection is the memory in use at which garbage is first collected.
const firstCollection = 224 << 20

// shortRun is a time within which a command is not worth the two milliseconds that huge pages cost.
const shortRun = 3 * time.Millisecond

// tuneCollector puts the first collection off, so that most compilations end
// without one. Those that get that far go on at the usual pace, since a fixed
// limit would make a large module collect without end. GOGC overrides this.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	percent := debug.SetGCPercent(-1)
	time.AfterFunc(shortRun, func() {
		preferHugePages(firstCollection)
		debug.SetMemoryLimit(firstCollection)
		runtime.AddCleanup(new(*byte), func(percent int) {
			debug.SetGCPercent(percent)
			debug.SetMemoryLimit(math.MaxInt64)
		}, percent)
	})
}
