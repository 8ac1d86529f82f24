// Package fatbin owns the containers in which NVIDIA's tools pack device code.
package fatbin

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The first four bytes of the record that a program registers, and of the container that it points to.
const (
	WrapperMagic   = "\xb1\x43\x62\x46"
	ContainerMagic = "\x50\xed\x55\xba"
)

// The ways in which a container can be of no use.
var (
	ErrTruncated = errors.New("the fat binary is truncated")
	ErrDamaged   = errors.New("the fat binary is damaged")
	ErrNoPTX     = errors.New("the fat binary holds no PTX, only code for particular GPUs")
)

const (
	ptxKind, cubinKind = 1, 2
	lz4Flag, zstdFlag  = 0x2000, 0x8000
	// maxExpansion bounds what a header may claim. Text compresses far less.
	maxExpansion = 1 << 12
)

type containerHeader struct {
	Magic         [4]byte
	Version, Size uint16
	BodySize      uint64
}

type entryHeader struct {
	Kind, _           uint16
	Size              uint32
	PaddedSize        uint64
	CompressedSize, _ uint32
	Minor, Major      uint16
	Architecture      uint32
	_, Flags, _       uint64
	UncompressedSize  uint64
}

type entry struct {
	entryHeader
	payload []byte
}

// Container is one translation unit's device code, in one or more forms.
type Container struct {
	// Bytes is the whole of it.
	Bytes   []byte
	entries []entry
}

// Parse reads the container at the start of data.
func Parse(data []byte) (*Container, error) {
	var header containerHeader
	headerSize, err := binary.Decode(data, binary.LittleEndian, &header)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: it has only %d bytes", ErrTruncated, len(data))
	case string(header.Magic[:]) != ContainerMagic || int(header.Size) < headerSize:
		return nil, fmt.Errorf("%w: it does not start with a container's header", ErrDamaged)
	case int(header.Size) > len(data) || header.BodySize > uint64(len(data)-int(header.Size)):
		return nil, fmt.Errorf("%w: its header promises %d bytes, and %d follow", ErrTruncated, header.BodySize, len(data)-headerSize)
	}
	c := &Container{Bytes: data[:uint64(header.Size)+header.BodySize]}
	for rest := c.Bytes[header.Size:]; len(rest) > 0; {
		var e entry
		size, err := binary.Decode(rest, binary.LittleEndian, &e.entryHeader)
		if err != nil || int(e.Size) > len(rest) || e.PaddedSize > uint64(len(rest)-int(e.Size)) {
			return nil, fmt.Errorf("%w: entry %d reaches past its end", ErrTruncated, len(c.entries)+1)
		} else if int(e.Size) < size {
			return nil, fmt.Errorf("%w: the header of entry %d is too short", ErrDamaged, len(c.entries)+1)
		}
		e.payload, rest = rest[e.Size:][:e.PaddedSize], rest[e.Size:][e.PaddedSize:]
		c.entries = append(c.entries, e)
	}
	return c, nil
}

// ParseAll reads the containers of an ELF file's section, which zeros may part.
func ParseAll(section []byte) (containers []*Container, err error) {
	for {
		c, err := Parse(section)
		if err != nil {
			return nil, err
		}
		containers = append(containers, c)
		if section = bytes.TrimLeft(section[len(c.Bytes):], "\x00"); len(section) == 0 {
			return containers, nil
		}
	}
}

// PTX is a container's portable code.
type PTX struct {
	// Text is empty if the container has no code at all, like the one that nvcc's linking step adds.
	Text         string
	MajorVersion int
}

// PTX returns the code that a device would take: the newest that is not beyond
// its architecture (70 for compute capability 7.0). Failing that, it is the oldest.
func (c *Container) PTX(architecture uint32) (PTX, error) {
	var best *entry
	for i := range c.entries {
		e := &c.entries[i]
		if e.Kind == ptxKind && (best == nil || isCloser(e.Architecture, best.Architecture, architecture)) {
			best = e
		}
	}
	if best != nil {
		text, err := best.contents()
		return PTX{string(bytes.TrimRight(text, "\x00")), int(best.Major)}, err
	}
	if slices.ContainsFunc(c.entries, entry.hasCode) {
		return PTX{}, ErrNoPTX
	}
	return PTX{}, nil
}

func isCloser(candidate, best, wanted uint32) bool {
	if best > wanted {
		return candidate < best
	}
	return best < candidate && candidate <= wanted
}

// hasCode is false only for a cubin that names no section of functions or variables. Its header is not quite ELF's.
func (e entry) hasCode() bool {
	contents, err := e.contents()
	if err != nil || e.Kind != cubinKind {
		return true
	}
	return slices.ContainsFunc([]string{".text.", ".nv.global", ".nv.constant"}, func(section string) bool {
		return bytes.Contains(contents, []byte(section))
	})
}

func (e entry) contents() (contents []byte, err error) {
	if e.Flags&(lz4Flag|zstdFlag) == 0 {
		return e.payload, nil
	}
	if int(e.CompressedSize) > len(e.payload) || e.UncompressedSize > maxExpansion*uint64(e.CompressedSize) {
		return nil, fmt.Errorf("%w: an entry's sizes disagree", ErrDamaged)
	}
	expand := expandLZ4
	if e.Flags&zstdFlag != 0 {
		expand = expandZstd
	}
	contents, err = expand(e.payload[:e.CompressedSize], make([]byte, e.UncompressedSize))
	if err != nil || uint64(len(contents)) != e.UncompressedSize {
		return nil, fmt.Errorf("%w: an entry does not decompress", ErrDamaged)
	}
	return contents, nil
}

func expandLZ4(compressed, buffer []byte) ([]byte, error) {
	size, err := lz4.UncompressBlock(compressed, buffer)
	return buffer[:max(0, size)], err
}

func expandZstd(compressed, buffer []byte) ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(compressed, buffer[:0])
}
