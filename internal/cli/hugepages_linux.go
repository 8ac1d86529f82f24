package cli

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for huge pages behind the next bytes of the heap, since
// faulting in small ones is a seventh of a compilation. Go has no setting for
// that, so a block is marked and freed untouched, for the allocator to reuse.
func preferHugePages(bytes int) {
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // it is only advice
	debug.FreeOSMemory()
}
