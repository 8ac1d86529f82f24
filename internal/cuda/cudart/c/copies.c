// Copies and fills, all of which are cases of a box in pitched memory.
#include "runtime.h"

// Where a box of bytes lies.
struct box {
  char *start;
  size_t pitch, slice;
};

static struct box flat_box(const void *start, size_t pitch) { return (struct box){(char *)start, pitch, 0}; }

static struct box box_within(struct cudaPitchedPtr memory, struct cudaPos corner) {
  size_t slice = memory.pitch * memory.ysize;
  return (struct box){(char *)memory.ptr + corner.x + corner.y * memory.pitch + corner.z * slice, memory.pitch, slice};
}

static char *box_row(struct box box, size_t y, size_t z) { return box.start + y * box.pitch + z * box.slice; }

static bool is_empty(struct cudaExtent extent) { return !extent.width || !extent.height || !extent.depth; }

// A box must lie within one allocation, unless it may be the host's and starts in none.
static bool is_accessible(struct box box, struct cudaExtent extent, bool on_device) {
  struct whet_allocation found;
  if (!whet_look_up(box.start, &found))
    return !on_device && box.start;
  typedef unsigned __int128 wide;
  wide span = (wide)(extent.depth - 1) * box.slice + (wide)(extent.height - 1) * box.pitch + extent.width;
  return span <= found.size - (size_t)(box.start - found.start);
}

static cudaError_t copy_box(struct box to, struct box from, struct cudaExtent extent, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  TRY(whet_check_stream(stream));
  REQUIRE((unsigned)kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (is_empty(extent))
    return cudaSuccess;
  REQUIRE(extent.width <= to.pitch && extent.width <= from.pitch, cudaErrorInvalidPitchValue);
  bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  REQUIRE(is_accessible(to, extent, to_device) && is_accessible(from, extent, from_device), cudaErrorInvalidValue);
  for (size_t z = 0; z < extent.depth && !whet_device_stopped(); z++)
    for (size_t y = 0; y < extent.height; y++)
      memmove(box_row(to, y, z), box_row(from, y, z), extent.width);
  return cudaSuccess;
}

static cudaError_t fill_box(struct box to, int value, struct cudaExtent extent, cudaStream_t stream) {
  TRY(whet_check_stream(stream));
  if (is_empty(extent))
    return cudaSuccess;
  REQUIRE(extent.width <= to.pitch && is_accessible(to, extent, true), cudaErrorInvalidValue);
  for (size_t z = 0; z < extent.depth && !whet_device_stopped(); z++)
    for (size_t y = 0; y < extent.height; y++)
      memset(box_row(to, y, z), value, extent.width);
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_box(flat_box(to, to_pitch), flat_box(from, from_pitch), make_cudaExtent(width, height, 1), kind, stream);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                         enum cudaMemcpyKind kind) {
  TRY(whet_wait());
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, NULL);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, size, from, size, size, 1, kind);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t size, cudaStream_t stream) {
  REQUIRE(to_device == 0 && from_device == 0, cudaErrorInvalidDevice);
  return cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size) {
  return cudaMemcpyPeerAsync(to, to_device, from, from_device, size, NULL);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream) {
  REQUIRE(copy && !copy->srcArray && !copy->dstArray && copy->srcPtr.ptr && copy->dstPtr.ptr, cudaErrorInvalidValue);
  return copy_box(box_within(copy->dstPtr, copy->dstPos), box_within(copy->srcPtr, copy->srcPos), copy->extent, copy->kind, stream);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy) {
  TRY(whet_wait());
  return cudaMemcpy3DAsync(copy, NULL);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent, cudaStream_t stream) {
  return fill_box(box_within(to, make_cudaPos(0, 0, 0)), value, extent, stream);
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent) {
  return cudaMemset3DAsync(to, value, extent, NULL);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return fill_box(flat_box(to, pitch), value, make_cudaExtent(width, height, 1), stream);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset2DAsync(to, pitch, value, width, height, NULL);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream) {
  return cudaMemset2DAsync(to, size, value, size, 1, stream);
}

cudaError_t cudaMemset(void *to, int value, size_t size) { return cudaMemsetAsync(to, value, size, NULL); }

// Finds some bytes of a device variable, for a copy whose other end is on the host, unless kind says otherwise.
static cudaError_t find_symbol_bytes(void **address, const void *symbol, size_t size, size_t offset,
                                     enum cudaMemcpyKind kind, enum cudaMemcpyKind usual) {
  TRY(whet_sticky_error());
  const struct whet_variable *variable = whet_find_variable(symbol);
  REQUIRE(variable, cudaErrorInvalidSymbol);
  REQUIRE(address && offset <= variable->size && size <= variable->size - offset, cudaErrorInvalidValue);
  REQUIRE(kind == usual || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  *address = (char *)variable->address + offset;
  return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
  return find_symbol_bytes(address, symbol, 0, 0, cudaMemcpyDefault, cudaMemcpyDefault);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  const struct whet_variable *variable = whet_find_variable(symbol);
  REQUIRE(variable, cudaErrorInvalidSymbol);
  REQUIRE(size, cudaErrorInvalidValue);
  *size = variable->size;
  return cudaSuccess;
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                    enum cudaMemcpyKind kind, cudaStream_t stream) {
  void *to = NULL;
  TRY(find_symbol_bytes(&to, symbol, size, offset, kind, cudaMemcpyHostToDevice));
  return cudaMemcpyAsync(to, from, size, kind, stream);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream) {
  void *from = NULL;
  TRY(find_symbol_bytes(&from, symbol, size, offset, kind, cudaMemcpyDeviceToHost));
  return cudaMemcpyAsync(to, from, size, kind, stream);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind) {
  TRY(whet_wait());
  return cudaMemcpyToSymbolAsync(symbol, from, size, offset, kind, NULL);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind) {
  TRY(whet_wait());
  return cudaMemcpyFromSymbolAsync(to, symbol, size, offset, kind, NULL);
}
