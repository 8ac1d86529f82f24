package counts

// A file starts with a header: the magic, the SHA-256 of the description, the
// description's length, and the description, which is a Unit as JSON. Then come
// any number of slabs of little-endian 64-bit counters, which add up. Both are
// padded to whole pages, since each running thread maps a slab of its own.

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

const (
	// Extension ends the name of every file of counts.
	Extension = ".whetcov"
	// DirectoryVariable names the environment variable that sends a program's counts to one directory.
	DirectoryVariable = "WHET_COVER_DIR"

	magic        = "whetcov1"
	identitySize = len(magic) + sha256.Size + 8
	pageSize     = 4096
)

// Header is the start of a unit's file, without its padding.
type Header []byte

// Header encodes the unit.
func (u *Unit) Header() (Header, error) {
	description, err := json.Marshal(u)
	checksum := sha256.Sum256(description)
	return slices.Concat([]byte(magic), checksum[:], binary.LittleEndian.AppendUint64(nil, uint64(len(description))), description), err
}

// UniqueName returns a file name that only equal units share.
func (h Header) UniqueName() string { return hex.EncodeToString(h[len(magic):][:12]) + Extension }

// Path completes a path that ends in a slash with the unique name, and leaves any other as it is.
func (h Header) Path(path string) string {
	if strings.HasSuffix(path, "/") {
		return path + h.UniqueName()
	}
	return path
}

// EmptyFile returns the file of a unit that has not yet run.
func (h Header) EmptyFile() []byte {
	file := make([]byte, ir.AlignUp(int64(len(h)), pageSize))
	copy(file, h)
	return file
}

// SlabSize returns the bytes that one thread's counters take.
func (u *Unit) SlabSize() int64 { return ir.AlignUp(8*int64(max(u.Counters, 1)), pageSize) }

// solution is a unit with the count of each of its values.
type solution struct {
	Unit
	counters, sums []int64
	// damaged says that the unit has named something that it does not have.
	damaged bool
}

var (
	errTruncated = errors.New("it is truncated")
	errDamaged   = errors.New("it is damaged")
)

func decode(file []byte) (*solution, error) {
	if len(file) < identitySize && bytes.HasPrefix([]byte(magic), file[:min(len(file), len(magic))]) {
		return nil, errTruncated
	}
	if !bytes.HasPrefix(file, []byte(magic)) {
		return nil, errors.New("it does not hold counts that this version of whet can read")
	}
	length := binary.LittleEndian.Uint64(file[identitySize-8:])
	if length > uint64(len(file)-identitySize) || len(file)%pageSize != 0 {
		return nil, errTruncated
	}
	description, s := file[identitySize:][:length], new(solution)
	if checksum := sha256.Sum256(description); !bytes.HasPrefix(file[len(magic):], checksum[:]) {
		return nil, errDamaged
	}
	// Every counter takes part in the description, which bounds their number.
	if json.Unmarshal(description, &s.Unit) != nil || s.Counters < 0 || s.Counters > len(description) {
		return nil, errDamaged
	}
	slabs := file[ir.AlignUp(int64(identitySize)+int64(length), pageSize):]
	if int64(len(slabs))%s.SlabSize() != 0 {
		return nil, errTruncated
	}
	s.solve(slabs)
	return s, nil
}

func (s *solution) solve(slabs []byte) {
	s.counters = make([]int64, s.Counters)
	for slab := range slices.Chunk(slabs, int(s.SlabSize())) {
		for i := range s.counters {
			s.counters[i] += int64(binary.LittleEndian.Uint64(slab[8*i:]))
		}
	}
	for _, sum := range s.Sums {
		var total int64
		for _, v := range sum.Plus {
			total += s.signed(v)
		}
		for _, v := range sum.Minus {
			total -= s.signed(v)
		}
		s.sums = append(s.sums, total)
	}
}

// signed is negative for the calls that never returned, if more came back than were made, as after fork.
func (s *solution) signed(v Value) int64 {
	table := s.counters
	if v < 0 {
		table, v = s.sums, ^v
	}
	if int(v) >= len(table) {
		s.damaged = true
		return 0
	}
	return table[v]
}

// count is never negative, although a fault between two counters can make a difference so.
func (s *solution) count(v Value) uint64 { return uint64(max(s.signed(v), 0)) }
