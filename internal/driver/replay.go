package driver

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// replay gives each of several runs the same standard input. A file is wound back. Anything else
// is read only as fast as a run takes it, and kept on disk, so input that never ends holds up nothing.
type replay struct {
	source io.Reader
	// file is the source if that can seek, and start is then where it stood.
	file  *os.File
	start int64

	spool   *os.File
	spooled atomic.Int64
	// reading is held while the source is read, which may be for ever. It guards end.
	reading sync.Mutex
	end     error
}

func (s *Session) newReplay(source io.Reader) (r *replay, err error) {
	r = &replay{source: source}
	if file, isFile := source.(*os.File); isFile {
		if r.start, err = file.Seek(0, io.SeekCurrent); err == nil {
			r.file = file
			return r, nil
		}
		if isOthersTerminal(file) {
			r.end = io.EOF // to read it would stop the process
		}
	}
	path, err := s.scratchFile("input", nil)
	if err == nil {
		r.spool, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	return r, err
}

// give calls run with the input from its start.
func (r *replay) give(run func(input *os.File) error) error {
	if r.file != nil {
		if _, err := r.file.Seek(r.start, io.SeekStart); err != nil {
			return err
		}
		return run(r.file)
	}
	input, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = input.Close() }()
	go func() {
		_, _ = io.Copy(feed, &replayReader{replay: r}) // it fails if the run ends first
		_ = feed.Close()
	}()
	return run(input)
}

// replayReader waits for the source only once it has given all that earlier runs have read.
type replayReader struct {
	*replay
	offset int64
}

func (r *replayReader) Read(buffer []byte) (int, error) {
	for r.spooled.Load() <= r.offset {
		if err := r.readPast(r.offset, buffer); err != nil {
			return 0, err
		}
	}
	size, err := r.spool.ReadAt(buffer[:min(int64(len(buffer)), r.spooled.Load()-r.offset)], r.offset)
	r.offset += int64(size)
	return size, err
}

func (r *replay) readPast(offset int64, buffer []byte) error {
	r.reading.Lock()
	defer r.reading.Unlock()
	if r.spooled.Load() > offset {
		return nil
	} else if r.end != nil {
		return r.end
	}
	var size int
	size, r.end = r.source.Read(buffer)
	size, err := r.spool.Write(buffer[:size])
	if r.spooled.Add(int64(size)); err != nil {
		r.end = err
	}
	return nil
}
