package fatbin_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/whet-compiler/whet/internal/cuda/fatbin"
)

const (
	ptx, cubin        = 1, 2
	withLZ4, withZstd = 0x2000, 0x8000
)

var text = strings.Repeat("add.s32 %r1, %r2, %r3;\n", 40)

func entry(t testing.TB, kind uint16, architecture uint32, flags uint64, contents string) []byte {
	payload := []byte(contents)
	switch flags {
	case withLZ4:
		block := make([]byte, lz4.CompressBlockBound(len(payload)))
		size, err := lz4.CompressBlock(payload, block, nil)
		if err != nil {
			t.Fatal(err)
		}
		payload = block[:size]
	case withZstd:
		encoder, err := zstd.NewWriter(nil)
		if err != nil {
			t.Fatal(err)
		}
		payload = encoder.EncodeAll(payload, nil)
	}
	header, padding, order := make([]byte, 80), make([]byte, -len(payload)&7), binary.LittleEndian
	order.PutUint16(header, kind)
	order.PutUint32(header[4:], uint32(len(header)))
	order.PutUint64(header[8:], uint64(len(payload)+len(padding)))
	order.PutUint32(header[16:], uint32(len(payload)))
	order.PutUint16(header[26:], 8)
	order.PutUint32(header[28:], architecture)
	order.PutUint64(header[40:], flags|0x11)
	order.PutUint64(header[56:], uint64(len(contents)))
	return slices.Concat(header, payload, padding)
}

func container(entries ...[]byte) []byte {
	body := slices.Concat(entries...)
	return append(binary.LittleEndian.AppendUint64([]byte(fatbin.ContainerMagic+"\x01\x00\x10\x00"), uint64(len(body))), body...)
}

// read gives the PTX of each container for compute capability 7.0.
func read(section []byte) (texts []string, err error) {
	containers, err := fatbin.ParseAll(section)
	for _, c := range containers {
		code, err := c.PTX(70)
		if err != nil {
			return nil, err
		}
		texts = append(texts, code.Text)
	}
	return texts, err
}

func TestEachContainerGivesItsClosestPTX(t *testing.T) {
	got, err := read(slices.Concat(
		container(entry(t, cubin, 75, 0, "\x7fELF.symtab")),
		container(entry(t, cubin, 52, 0, ".text.kernel"), entry(t, ptx, 52, withLZ4, text+"\x00")),
		make([]byte, 8),
		container(entry(t, ptx, 75, withZstd, text)),
		container(entry(t, ptx, 80, 0, "80"), entry(t, ptx, 50, 0, "50"), entry(t, ptx, 61, 0, "61"), entry(t, ptx, 52, 0, "52")),
		container(entry(t, ptx, 90, 0, "90"), entry(t, ptx, 75, 0, "75"), entry(t, ptx, 80, 0, "80")),
	))
	if want := []string{"", text, text, "61", "75"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestFaultsAreToldApart(t *testing.T) {
	patched := func(flags uint64, offset int, value byte) []byte {
		e := entry(t, ptx, 52, flags, text)
		e[offset] = value
		return container(e)
	}
	for name, test := range map[string]struct {
		data []byte
		want error
	}{
		"machine code only":  {container(entry(t, cubin, 75, withZstd, ".text.kernel")), fatbin.ErrNoPTX},
		"other file":         {[]byte(text), fatbin.ErrDamaged},
		"long entry":         {patched(0, 12, 1), fatbin.ErrTruncated},
		"short header":       {patched(0, 4, 0), fatbin.ErrDamaged},
		"huge expansion":     {patched(withLZ4, 62, 1), fatbin.ErrDamaged},
		"too little for LZ4": {patched(withLZ4, 57, 0), fatbin.ErrDamaged},
		"no zstd frame":      {patched(withZstd, 80, 0), fatbin.ErrDamaged},
	} {
		if _, err := read(test.data); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
	whole := container(entry(t, ptx, 52, withLZ4, text))
	for size := range len(whole) {
		if _, err := read(whole[:size]); !errors.Is(err, fatbin.ErrTruncated) {
			t.Errorf("the first %d bytes: got %v", size, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(container(entry(f, cubin, 52, 0, ".text.kernel"), entry(f, ptx, 52, withLZ4, text)))
	f.Add(container(entry(f, ptx, 75, withZstd, text)))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := read(data)
		if err != nil && !errors.Is(err, fatbin.ErrTruncated) && !errors.Is(err, fatbin.ErrDamaged) && !errors.Is(err, fatbin.ErrNoPTX) {
			t.Errorf("an error of no known kind: %v", err)
		}
	})
}
