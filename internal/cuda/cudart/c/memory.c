// Device, managed and pinned memory, which are all the host's.
#include "runtime.h"

static cudaError_t allocate_for_host(void **address, size_t size, enum whet_memory kind) {
  TRY(whet_sticky_error());
  REQUIRE(address, cudaErrorInvalidValue);
  *address = size ? whet_allocate(size, kind) : NULL;
  REQUIRE(*address || !size, cudaErrorMemoryAllocation);
  return cudaSuccess;
}

static cudaError_t free_for_host(void *address, unsigned kinds) {
  TRY(whet_wait());
  REQUIRE(!address || whet_release(address, kinds), cudaErrorInvalidValue);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t size) { return allocate_for_host(address, size, DEVICE_MEMORY); }

cudaError_t cudaMallocAsync(void **address, size_t size, cudaStream_t stream) {
  TRY(whet_check_stream(stream));
  return cudaMalloc(address, size);
}

cudaError_t cudaMallocManaged(void **address, size_t size, unsigned flags) {
  REQUIRE(size && (flags == cudaMemAttachGlobal || flags == cudaMemAttachHost), cudaErrorInvalidValue);
  return allocate_for_host(address, size, MANAGED_MEMORY);
}

cudaError_t cudaMallocPitch(void **address, size_t *pitch, size_t width, size_t height) {
  REQUIRE(pitch, cudaErrorInvalidValue);
  size_t size;
  *pitch = whet_round_up(width, PITCH_ALIGNMENT);
  REQUIRE(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &size), cudaErrorMemoryAllocation);
  return cudaMalloc(address, size);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pitched, struct cudaExtent extent) {
  REQUIRE(pitched, cudaErrorInvalidValue);
  size_t rows;
  REQUIRE(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
  *pitched = make_cudaPitchedPtr(NULL, 0, extent.width, extent.height);
  return cudaMallocPitch(&pitched->ptr, &pitched->pitch, extent.width, rows);
}

cudaError_t cudaFree(void *address) { return free_for_host(address, 1 << DEVICE_MEMORY | 1 << MANAGED_MEMORY); }

cudaError_t cudaFreeAsync(void *address, cudaStream_t stream) {
  TRY(whet_check_stream(stream));
  return cudaFree(address);
}

cudaError_t cudaHostAlloc(void **address, size_t size, unsigned flags) {
  REQUIRE(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined), cudaErrorInvalidValue);
  return allocate_for_host(address, size, PINNED_MEMORY);
}

cudaError_t cudaMallocHost(void **address, size_t size) { return cudaHostAlloc(address, size, cudaHostAllocDefault); }

cudaError_t cudaFreeHost(void *address) { return free_for_host(address, 1 << PINNED_MEMORY); }

cudaError_t cudaHostRegister(void *address, size_t size, unsigned flags) {
  TRY(whet_sticky_error());
  REQUIRE(address && size && flags < 2 * cudaHostRegisterReadOnly, cudaErrorInvalidValue);
  REQUIRE(whet_adopt(address, size, REGISTERED_MEMORY), cudaErrorHostMemoryAlreadyRegistered);
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *address) {
  TRY(whet_wait());
  REQUIRE(address, cudaErrorInvalidValue);
  REQUIRE(whet_release(address, 1 << REGISTERED_MEMORY), cudaErrorHostMemoryNotRegistered);
  return cudaSuccess;
}

static enum cudaMemoryType memory_type(const void *address) {
  static const enum cudaMemoryType types[] = {
      [DEVICE_MEMORY] = cudaMemoryTypeDevice,   [MANAGED_MEMORY] = cudaMemoryTypeManaged,
      [PINNED_MEMORY] = cudaMemoryTypeHost,     [REGISTERED_MEMORY] = cudaMemoryTypeHost,
      [DEVICE_VARIABLE] = cudaMemoryTypeDevice, [MANAGED_VARIABLE] = cudaMemoryTypeManaged,
      [HEAP_MEMORY] = cudaMemoryTypeDevice,
  };
  struct whet_allocation found;
  return whet_look_up(address, &found) ? types[found.kind] : cudaMemoryTypeUnregistered;
}

cudaError_t cudaHostGetDevicePointer(void **address, void *host, unsigned flags) {
  TRY(whet_sticky_error());
  REQUIRE(address && !flags && memory_type(host) == cudaMemoryTypeHost, cudaErrorInvalidValue);
  *address = host;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *address) {
  REQUIRE(attributes, cudaErrorInvalidValue);
  enum cudaMemoryType type = memory_type(address);
  bool is_known = type != cudaMemoryTypeUnregistered;
  *attributes = (struct cudaPointerAttributes){
      .type = type,
      .device = is_known ? 0 : cudaInvalidDeviceId,
      .devicePointer = is_known ? (void *)address : NULL,
      .hostPointer = type != cudaMemoryTypeDevice ? (void *)address : NULL,
  };
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
  TRY(whet_sticky_error());
  size_t all = whet_total_memory(), used = whet_allocated_memory();
  if (available)
    *available = used < all ? all - used : 0;
  if (total)
    *total = all;
  return cudaSuccess;
}

// Advice on where managed memory should live has nothing to change. The
// arguments that differ between versions of CUDA are the ones that are ignored.
static cudaError_t check_managed(const void *address) {
  TRY(whet_sticky_error());
  REQUIRE(memory_type(address) == cudaMemoryTypeManaged, cudaErrorInvalidValue);
  return cudaSuccess;
}

cudaError_t cudaMemAdvise(const void *address, size_t size, enum cudaMemoryAdvise advice, int device) {
  (void)size, (void)advice, (void)device;
  return check_managed(address);
}

cudaError_t cudaMemPrefetchAsync(const void *address, size_t size, int device, cudaStream_t stream) {
  (void)size, (void)device, (void)stream;
  return check_managed(address);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *address, size_t size, unsigned flags) {
  (void)size, (void)flags;
  TRY(whet_check_stream(stream));
  return check_managed(address);
}
