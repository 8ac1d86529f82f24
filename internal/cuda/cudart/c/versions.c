// Other versions' layouts and names. symbols.go picks among the functions that end in _cudaN.
#include "cuda.h"
#include "runtime.h"

// Members of version 12's properties that lie side by side in another version too.
struct member_run {
  size_t start, end, align;
};

#define MEMBER(name) ((struct cudaDeviceProp *)0)->name
#define RUN(first, last) \
  {offsetof(struct cudaDeviceProp, first), offsetof(struct cudaDeviceProp, last) + sizeof MEMBER(last), __alignof__(MEMBER(first))}

static cudaError_t copy_properties(char *to, int device, const struct member_run *runs, size_t count) {
  struct cudaDeviceProp properties;
  REQUIRE(to, cudaErrorInvalidValue);
  TRY(cudaGetDeviceProperties(&properties, device));
  for (size_t i = 0, offset = 0; i < count; i++) {
    offset = whet_round_up(offset, runs[i].align);
    memcpy(to + offset, (char *)&properties + runs[i].start, runs[i].end - runs[i].start);
    offset += runs[i].end - runs[i].start;
  }
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties_cuda10(void *properties, int device) {
  static const struct member_run runs[] = {
      RUN(name, l2CacheSize),
      RUN(maxThreadsPerMultiProcessor, localL1CacheSupported),
      RUN(sharedMemPerMultiprocessor, directManagedMemAccessFromHost),
  };
  return copy_properties(properties, device, runs, COUNT(runs));
}

cudaError_t cudaGetDeviceProperties_cuda11(void *properties, int device) {
  static const struct member_run runs[] = {RUN(name, reservedSharedMemPerBlock)};
  return copy_properties(properties, device, runs, COUNT(runs));
}

// Version 12's own header asks for the _v2 function.
cudaError_t cudaGetDeviceProperties_cuda12(void *properties, int device) {
  return cudaGetDeviceProperties_cuda11(properties, device);
}

cudaError_t cudaGetDeviceProperties_cuda13(void *properties, int device) {
  static const struct member_run runs[] = {
      RUN(name, maxGridSize),
      RUN(totalConstMem, texturePitchAlignment),
      RUN(multiProcessorCount, multiProcessorCount),
      RUN(integrated, canMapHostMemory),
      RUN(maxTexture1D, maxTexture1DMipmap),
      RUN(maxTexture2D, maxSurfaceCubemapLayered),
      RUN(surfaceAlignment, unifiedAddressing),
      RUN(memoryBusWidth, localL1CacheSupported),
      RUN(sharedMemPerMultiprocessor, hostNativeAtomicSupported),
      RUN(pageableMemoryAccess, cooperativeLaunch),
      RUN(sharedMemPerBlockOptin, reserved),
  };
  return copy_properties(properties, device, runs, COUNT(runs));
}

#undef RUN
#undef MEMBER

struct pointer_attributes_10 {
  enum cudaMemoryType place, type;
  int device;
  void *device_pointer, *host_pointer;
  int is_managed;
};

cudaError_t cudaPointerGetAttributes_cuda10(struct pointer_attributes_10 *attributes, const void *address) {
  struct cudaPointerAttributes found;
  TRY(cudaPointerGetAttributes(&found, address));
  REQUIRE(attributes && found.type != cudaMemoryTypeUnregistered, cudaErrorInvalidValue);
  bool is_managed = found.type == cudaMemoryTypeManaged;
  *attributes = (struct pointer_attributes_10){
      is_managed ? cudaMemoryTypeDevice : found.type, found.type, found.device, found.devicePointer, found.hostPointer, is_managed};
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion_cuda13(int *version) { return cudaDriverGetVersion(version); }

cudaError_t cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }

cudaError_t cudaThreadExit(void) { return cudaDeviceReset(); }

cudaError_t cudaThreadGetLimit(size_t *value, enum cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }

cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }

cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache preference) { return cudaDeviceSetCacheConfig(preference); }

// The driver's interface gives its errors the runtime's numbers.

CUresult cuInit(unsigned flags) { return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS; }

CUresult cuDeviceGetCount(int *count) { return (CUresult)cudaGetDeviceCount(count); }

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return ordinal ? CUDA_ERROR_INVALID_DEVICE : (CUresult)cudaGetDevice(device);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  struct cudaDeviceProp properties;
  if (!name || size <= 0)
    return CUDA_ERROR_INVALID_VALUE;
  cudaError_t error = cudaGetDeviceProperties(&properties, device);
  if (!error)
    snprintf(name, size, "%s", properties.name);
  return (CUresult)error;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device) {
  cudaError_t error = cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device);
  return (CUresult)(error ? error : cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device));
}

CUresult cuMemGetInfo(size_t *available, size_t *total) { return (CUresult)cudaMemGetInfo(available, total); }

CUresult cuCtxSynchronize(void) { return (CUresult)whet_wait(); }
