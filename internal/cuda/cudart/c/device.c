// The one device: its properties, attributes and settings.
#include "runtime.h"

static void describe_device(struct cudaDeviceProp *properties) {
  *properties = (struct cudaDeviceProp){
      .name = "whet CPU",
      .major = CAPABILITY_MAJOR,
      .multiProcessorCount = whet_core_count(),
      .totalGlobalMem = whet_total_memory(),
      .totalConstMem = 64 << 10,
      .sharedMemPerBlock = MAX_SHARED,
      .sharedMemPerBlockOptin = MAX_SHARED_ON_REQUEST,
      .sharedMemPerMultiprocessor = MAX_SHARED_ON_REQUEST,
      .warpSize = 32,
      .maxThreadsPerBlock = MAX_BLOCK_SIZE,
      .maxThreadsDim = {MAX_BLOCK_SIZE, MAX_BLOCK_SIZE, MAX_BLOCK_Z},
      .maxGridSize = {MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ},
      .maxThreadsPerMultiProcessor = MAX_RESIDENT_THREADS,
      .maxBlocksPerMultiProcessor = MAX_RESIDENT_BLOCKS,
      .memPitch = MAX_PITCH,
      .textureAlignment = PITCH_ALIGNMENT,
      .texturePitchAlignment = 32,
      .clockRate = 1000000, // in kHz: a kernel's clock counts nanoseconds
      // Programs divide by these, so they have plausible values.
      .regsPerBlock = 64 << 10,
      .regsPerMultiprocessor = 64 << 10,
      .memoryClockRate = 1600000,
      .memoryBusWidth = 128,
      .l2CacheSize = 1 << 20,
      .singleToDoublePrecisionPerfRatio = 2,

      .deviceOverlap = 1,
      .asyncEngineCount = 1,
      .concurrentKernels = 1,
      .canMapHostMemory = 1,
      .unifiedAddressing = 1,
      .managedMemory = 1,
      .concurrentManagedAccess = 1,
      .hostNativeAtomicSupported = 1,
      .hostRegisterSupported = 1,
      .canUseHostPointerForRegisteredMem = 1,
      .globalL1CacheSupported = 1,
      .localL1CacheSupported = 1,
  };
}

cudaError_t cudaSetDevice(int device) {
  REQUIRE(device == 0, cudaErrorInvalidDevice);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties_v2(struct cudaDeviceProp *properties, int device) {
  REQUIRE(properties, cudaErrorInvalidValue);
  TRY(cudaSetDevice(device));
  describe_device(properties);
  return cudaSuccess;
}

// Attributes that are not listed are 0.
#define ATTRIBUTE(name, member) [cudaDevAttr##name] = offsetof(struct cudaDeviceProp, member)
static const uint16_t attribute_offsets[160] = {
    ATTRIBUTE(MaxThreadsPerBlock, maxThreadsPerBlock),
    ATTRIBUTE(MaxBlockDimX, maxThreadsDim[0]),
    ATTRIBUTE(MaxBlockDimY, maxThreadsDim[1]),
    ATTRIBUTE(MaxBlockDimZ, maxThreadsDim[2]),
    ATTRIBUTE(MaxGridDimX, maxGridSize[0]),
    ATTRIBUTE(MaxGridDimY, maxGridSize[1]),
    ATTRIBUTE(MaxGridDimZ, maxGridSize[2]),
    ATTRIBUTE(MaxSharedMemoryPerBlock, sharedMemPerBlock),
    ATTRIBUTE(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin),
    ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor),
    ATTRIBUTE(TotalConstantMemory, totalConstMem),
    ATTRIBUTE(WarpSize, warpSize),
    ATTRIBUTE(MaxPitch, memPitch),
    ATTRIBUTE(MaxRegistersPerBlock, regsPerBlock),
    ATTRIBUTE(MaxRegistersPerMultiprocessor, regsPerMultiprocessor),
    ATTRIBUTE(ClockRate, clockRate),
    ATTRIBUTE(TextureAlignment, textureAlignment),
    ATTRIBUTE(TexturePitchAlignment, texturePitchAlignment),
    ATTRIBUTE(GpuOverlap, deviceOverlap),
    ATTRIBUTE(MultiProcessorCount, multiProcessorCount),
    ATTRIBUTE(CanMapHostMemory, canMapHostMemory),
    ATTRIBUTE(ConcurrentKernels, concurrentKernels),
    ATTRIBUTE(MemoryClockRate, memoryClockRate),
    ATTRIBUTE(GlobalMemoryBusWidth, memoryBusWidth),
    ATTRIBUTE(L2CacheSize, l2CacheSize),
    ATTRIBUTE(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor),
    ATTRIBUTE(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor),
    ATTRIBUTE(AsyncEngineCount, asyncEngineCount),
    ATTRIBUTE(UnifiedAddressing, unifiedAddressing),
    ATTRIBUTE(ComputeCapabilityMajor, major),
    ATTRIBUTE(ComputeCapabilityMinor, minor),
    ATTRIBUTE(GlobalL1CacheSupported, globalL1CacheSupported),
    ATTRIBUTE(LocalL1CacheSupported, localL1CacheSupported),
    ATTRIBUTE(ManagedMemory, managedMemory),
    ATTRIBUTE(ConcurrentManagedAccess, concurrentManagedAccess),
    ATTRIBUTE(HostNativeAtomicSupported, hostNativeAtomicSupported),
    ATTRIBUTE(HostRegisterSupported, hostRegisterSupported),
    ATTRIBUTE(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem),
    ATTRIBUTE(SingleToDoublePrecisionPerfRatio, singleToDoublePrecisionPerfRatio),
};
#undef ATTRIBUTE

static cudaError_t answer(int *result, int value) {
  REQUIRE(result, cudaErrorInvalidValue);
  *result = value;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
  struct cudaDeviceProp properties;
  TRY(cudaGetDeviceProperties(&properties, device));
  REQUIRE(attribute > 0 && attribute < COUNT(attribute_offsets), cudaErrorInvalidValue);
  int low_half = 0;
  if (attribute_offsets[attribute])
    memcpy(&low_half, (char *)&properties + attribute_offsets[attribute], sizeof low_half);
  return answer(value, low_half);
}

cudaError_t cudaGetDeviceCount(int *count) { return answer(count, 1); }

cudaError_t cudaGetDevice(int *device) { return answer(device, 0); }

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted) {
  REQUIRE(wanted, cudaErrorInvalidValue);
  return answer(device, 0);
}

// The driver is as new as the newest runtime.
cudaError_t cudaDriverGetVersion(int *version) { return answer(version, 13020); }

cudaError_t cudaRuntimeGetVersion(int *version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
  TRY(cudaSetDevice(device | peer));
  return answer(can, 0);
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  (void)peer;
  return whet_fail(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  REQUIRE(!flags, cudaErrorInvalidValue);
  return cudaDeviceDisablePeerAccess(peer);
}

// Settings are remembered, and change nothing.
#define DEFAULT_SETTINGS {.limits = {1 << 10, 1 << 20, 8 << 20, 2, 2048, 64, 0}}
static struct settings {
  size_t limits[cudaLimitPersistingL2CacheSize + 1];
  unsigned flags;
  enum cudaFuncCache cache;
} settings = DEFAULT_SETTINGS;

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit) {
  REQUIRE(value && (unsigned)limit < COUNT(settings.limits), cudaErrorInvalidValue);
  *value = settings.limits[limit];
  return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
  REQUIRE((unsigned)limit < COUNT(settings.limits), cudaErrorInvalidValue);
  settings.limits[limit] = value;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) { return answer((int *)flags, settings.flags | cudaDeviceMapHost); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  REQUIRE(flags <= 0xff, cudaErrorInvalidValue);
  settings.flags = flags;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference) { return answer((int *)preference, settings.cache); }

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference) {
  REQUIRE((unsigned)preference <= cudaFuncCachePreferEqual, cudaErrorInvalidValue);
  settings.cache = preference;
  return cudaSuccess;
}

cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks) {
  REQUIRE((unsigned)banks <= cudaSharedMemBankSizeEightByte, cudaErrorInvalidValue);
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
  TRY(whet_wait());
  return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) {
  whet_release_all();
  whet_restore_variables();
  whet_forget_failure();
  settings = (struct settings)DEFAULT_SETTINGS;
  return cudaSuccess;
}

cudaError_t cudaProfilerStart(void) { return cudaSuccess; }

cudaError_t cudaProfilerStop(void) { return cudaSuccess; }
