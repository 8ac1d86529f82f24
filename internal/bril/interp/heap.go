package interp

// A pointer's tag holds its kind, the index of its region, and the serial
// number of the allocation. A region is reused after it is freed, and the
// serial number tells a stale pointer from a new one.
const (
	indexBits  = 25
	maxRegions = 1 << indexBits
	maxCells   = 1 << 28
	// A freed region keeps cells for its next use if it has no more than this.
	maxKeptCells = 1 << 12
)

func (t tag) index() uint64  { return uint64(t) >> kindBits % maxRegions }
func (t tag) serial() uint64 { return uint64(t) >> (kindBits + indexBits) }

type heap struct {
	regions []region
	// unused are the indices of the freed regions.
	unused []uint64
	// allocations counts all that there have been, and liveCells only what is not freed.
	allocations, liveCells uint64
}

type region struct {
	// owner is the tag of the pointers into the region, or freed.
	owner tag
	// kinds are what may be stored.
	kinds       tag
	cells       []value
	allocatedAt int
}

// freed is the tag of no value.
const freed = anyKind

// regionOf returns nil if the value is not a pointer to live memory.
func (h *heap) regionOf(pointer value) *region {
	if i := pointer.tag.index(); i < uint64(len(h.regions)) && h.regions[i].owner == pointer.tag {
		return &h.regions[i]
	}
	return nil
}

func (h *heap) hasRoom(cells uint64) bool {
	return cells <= maxCells-h.liveCells && len(h.regions)-len(h.unused) < maxRegions
}

func (h *heap) allocate(cells int, kinds tag, at int) value {
	index := uint64(len(h.regions))
	if last := len(h.unused) - 1; last >= 0 {
		index, h.unused = h.unused[last], h.unused[:last]
	} else {
		h.regions = append(h.regions, region{})
	}
	r := &h.regions[index]
	if cells <= cap(r.cells) {
		r.cells = r.cells[:cells]
		clear(r.cells)
	} else {
		r.cells = make([]value, cells)
	}
	r.owner = kindPointer | tag(h.allocations<<indexBits|index)<<kindBits
	r.kinds, r.allocatedAt = kinds, at
	h.allocations++
	h.liveCells += uint64(cells)
	return value{tag: r.owner}
}

// free reports false unless the pointer is the start of live memory.
func (h *heap) free(pointer value) bool {
	r := h.regionOf(pointer)
	if r == nil || pointer.bits != 0 {
		return false
	}
	h.liveCells -= uint64(len(r.cells))
	if r.owner = freed; len(r.cells) > maxKeptCells {
		r.cells = nil
	}
	h.unused = append(h.unused, pointer.tag.index())
	return true
}

func (h *heap) firstLive() *region {
	for i := range h.regions {
		if h.regions[i].owner != freed {
			return &h.regions[i]
		}
	}
	return nil
}
