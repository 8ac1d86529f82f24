// Package sampler owns the library that samples a running program from within, and the
// recording that it leaves. The library is preloaded, so the program is the one that
// `whet run` would run. It walks stacks by .eh_frame and adds them to a call tree of
// bounded size in a shared file, which is whole at any moment at which the program may end.
package sampler

import (
	"bytes"
	"embed"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	// Variable is the environment variable that gives the library the recording's path.
	Variable = "WHET_RECORDING"
	// ThreadStart is the library's function from which each new thread's own is called.
	ThreadStart = "whet_thread_start"
)

//go:embed c
var sources embed.FS

// Source returns the library as one file of C.
func Source() string {
	joined := "#define _GNU_SOURCE\n"
	for _, name := range []string{"sampler.h", "frames.c", "modules.c", "stacks.c", "threads.c"} {
		text, _ := sources.ReadFile("c/" + name) // an embedded file cannot fail to be read
		joined += string(text)
	}
	return strings.NewReplacer("#pragma once\n", "", "#include \"sampler.h\"\n", "").Replace(joined)
}

// Place is an address in a module, as the module's file gives it. Above a stack's innermost
// frame it is that of the last byte of a call.
type Place uint64

// The places that are in no module.
const (
	// UnknownCode is code that the loader did not load.
	UnknownCode Place = iota + 1
	// InKernel is called by the instruction that made a system call or a page fault.
	InKernel
	// LostCallers stands for the part of a stack that could not be walked.
	LostCallers
)

// These repeat sampler.h.
const (
	maxModules, maxNodes, pathSize = 256, 1 << 19, 1024
	moduleShift, counterSets       = 48, 256
	// Counters is the number of 64-bit counters that each thread has at %gs, in a run with a period of 0.
	Counters = 32
)

// Executable is the number of the program's own module.
const Executable = 1

// At returns the place of an address in a module.
func At(module int, address uint64) Place { return Place(uint64(module)<<moduleShift | address) }

// Module returns an index into Recording.Modules, or 0.
func (p Place) Module() int { return int(p >> moduleShift) }

// Address returns the address within the module.
func (p Place) Address() uint64 { return uint64(p) & (1<<moduleShift - 1) }

// Node is a frame in the call tree, with the samples in which it was innermost.
type Node struct {
	Place                Place
	Nanoseconds, Samples int64
	// Parent is an earlier node. Node 0 is the root, and no frame.
	Parent uint32
	_      [3]uint32
}

type header struct {
	Period                                                              time.Duration
	Threads, ThreadsWithoutEvent, EventError, ModuleCount, NodeCount, _ uint32
	Sets                                                                [counterSets]struct {
		Counts [Counters]uint64
		_      [8]uint64
	}
}

// Recording is what the library saw of a run.
type Recording struct {
	// Period is the processor time between samples that was asked for.
	Period time.Duration
	// Modules are the paths of the libraries, from index 2 on.
	Modules []string
	Nodes   []Node
	Threads int
	// EventError says why a thread was refused a perf event and had only the timer, if one was.
	EventError error
	// IsFull says that the tree ran out of room, so that some stacks lost their callers.
	IsFull bool
	// Counts are summed over the threads.
	Counts [Counters]uint64
}

func nodesOffset() int64 { return int64(binary.Size(header{}) + maxModules*pathSize) }

// Prepare makes an empty file ready for the library. Most of it stays a hole.
func Prepare(file *os.File, period time.Duration) error {
	return errors.Join(
		binary.Write(file, binary.LittleEndian, header{Period: period}),
		file.Truncate(nodesOffset()+int64(maxNodes*binary.Size(Node{}))))
}

var errDamaged = errors.New("the program has written over its profile, which suggests a stray pointer")

// Read returns what the library has recorded, which is nothing if the program ended before it was loaded.
func Read(file io.ReaderAt) (*Recording, error) {
	start := io.NewSectionReader(file, 0, nodesOffset())
	var h header
	if err := binary.Read(start, binary.LittleEndian, &h); err != nil {
		return nil, err
	}
	r := &Recording{Period: h.Period, Threads: int(h.Threads), Nodes: make([]Node, min(h.NodeCount, maxNodes)), IsFull: h.NodeCount >= maxNodes/8*7}
	if h.ThreadsWithoutEvent > 0 {
		r.EventError = syscall.Errno(h.EventError)
	}
	for _, set := range h.Sets {
		for i, count := range set.Counts {
			r.Counts[i] += count
		}
	}
	for range min(max(h.ModuleCount, Executable+1), maxModules) {
		var padded [pathSize]byte
		if _, err := io.ReadFull(start, padded[:]); err != nil {
			return nil, err
		}
		path, _, _ := bytes.Cut(padded[:], []byte{0})
		r.Modules = append(r.Modules, string(path))
	}
	if err := binary.Read(io.NewSectionReader(file, nodesOffset(), int64(binary.Size(r.Nodes))), binary.LittleEndian, r.Nodes); err != nil {
		return nil, err
	}
	for i, node := range r.Nodes {
		if int(node.Parent) >= max(i, 1) || node.Place.Module() >= len(r.Modules) || node.Nanoseconds < 0 || node.Samples < 0 {
			return nil, errDamaged
		}
	}
	return r, nil
}
