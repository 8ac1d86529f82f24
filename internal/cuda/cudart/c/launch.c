// The three ways in which compilers launch a kernel, and a kernel's attributes.
#include "runtime.h"

enum { MAX_NESTED_LAUNCHES = 16, MAX_ARGUMENT_BYTES = 4096 };

struct configuration {
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;
};

// A launch's arguments may be calls that launch kernels themselves.
static _Thread_local struct configuration configurations[MAX_NESTED_LAUNCHES];
static _Thread_local int configuration_count;

static bool is_within(dim3 size, unsigned x, unsigned y, unsigned z) {
  return size.x - 1 < x && size.y - 1 < y && size.z - 1 < z;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t function, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
  TRY(whet_check_stream(stream));
  REQUIRE(function, cudaErrorInvalidDeviceFunction);
  REQUIRE(is_within(grid, MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ), cudaErrorInvalidConfiguration);
  REQUIRE(is_within(block, MAX_BLOCK_SIZE, MAX_BLOCK_SIZE, MAX_BLOCK_Z), cudaErrorInvalidConfiguration);
  REQUIRE(block.x * block.y * block.z <= MAX_BLOCK_SIZE, cudaErrorInvalidConfiguration);
  REQUIRE(shared <= function->max_dynamic_shared, cudaErrorInvalidValue);
  REQUIRE(arguments || !function->kernel->parameter_count, cudaErrorInvalidValue);
  if (whet_device_stopped())
    return cudaSuccess;
  struct whet_block shape = {
      .arguments = arguments,
      .block_dim = {block.x, block.y, block.z},
      .grid_dim = {grid.x, grid.y, grid.z},
      .dynamic_shared_size = shared,
  };
  cudaError_t failure = whet_run_grid(function, &shape);
  if (failure)
    whet_kernel_failed(failure);
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t *function, const void *host_function) {
  REQUIRE(*function = whet_find_kernel(host_function), cudaErrorInvalidDeviceFunction);
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
  return __cudaLaunchKernel(whet_find_kernel(function), grid, block, arguments, shared, stream);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  REQUIRE(configuration_count < MAX_NESTED_LAUNCHES, cudaErrorLaunchMaxDepthExceeded);
  configurations[configuration_count++] = (struct configuration){grid, block, shared, stream};
  return cudaSuccess;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, cudaStream_t *stream) {
  // clang's code launches whatever this returns, so the failure leaves an empty grid.
  struct configuration top = configuration_count ? configurations[configuration_count - 1] : (struct configuration){0};
  *grid = top.grid, *block = top.block, *shared = top.shared, *stream = top.stream;
  REQUIRE(configuration_count, cudaErrorMissingConfiguration);
  configuration_count--;
  return cudaSuccess;
}

// Before CUDA 9.2, arguments were handed over one by one.
static _Thread_local _Alignas(16) char argument_bytes[MAX_ARGUMENT_BYTES];
static _Thread_local uint16_t argument_offsets[MAX_ARGUMENT_BYTES / 4];
static _Thread_local size_t argument_count;

cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  return __cudaPushCallConfiguration(grid, block, shared, stream);
}

cudaError_t cudaSetupArgument(const void *argument, size_t size, size_t offset) {
  REQUIRE(argument_count < COUNT(argument_offsets), cudaErrorInvalidValue);
  REQUIRE(offset <= MAX_ARGUMENT_BYTES && size <= MAX_ARGUMENT_BYTES - offset, cudaErrorInvalidValue);
  memcpy(argument_bytes + offset, argument, size);
  argument_offsets[argument_count++] = offset;
  return cudaSuccess;
}

cudaError_t cudaLaunch(const void *function) {
  void *arguments[COUNT(argument_offsets)];
  for (size_t i = 0; i < argument_count; i++)
    arguments[i] = argument_bytes + argument_offsets[i];
  argument_count = 0;
  struct configuration top;
  TRY(__cudaPopCallConfiguration(&top.grid, &top.block, &top.shared, &top.stream));
  return cudaLaunchKernel(function, top.grid, top.block, arguments, top.shared, top.stream);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function) {
  cudaKernel_t found;
  TRY(__cudaGetKernel(&found, function));
  REQUIRE(attributes, cudaErrorInvalidValue);
  *attributes = (struct cudaFuncAttributes){
      .sharedSizeBytes = found->kernel->static_shared_size,
      .maxThreadsPerBlock = MAX_BLOCK_SIZE,
      .numRegs = 32, // as many as let a multiprocessor fill up
      .ptxVersion = 10 * CAPABILITY_MAJOR,
      .binaryVersion = 10 * CAPABILITY_MAJOR,
      .maxDynamicSharedSizeBytes = found->max_dynamic_shared,
      .preferredShmemCarveout = cudaSharedmemCarveoutDefault,
  };
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value) {
  cudaKernel_t found;
  TRY(__cudaGetKernel(&found, function));
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    REQUIRE(value >= 0 && value + found->kernel->static_shared_size <= MAX_SHARED_ON_REQUEST, cudaErrorInvalidValue);
    found->max_dynamic_shared = value;
    return cudaSuccess;
  }
  REQUIRE(attribute == cudaFuncAttributePreferredSharedMemoryCarveout && value >= -1 && value <= 100, cudaErrorInvalidValue);
  return cudaSuccess;
}

cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference) {
  REQUIRE(whet_find_kernel(function), cudaErrorInvalidDeviceFunction);
  REQUIRE((unsigned)preference <= cudaFuncCachePreferEqual, cudaErrorInvalidValue);
  return cudaSuccess;
}

cudaError_t cudaFuncSetSharedMemConfig(const void *function, enum cudaSharedMemConfig banks) {
  REQUIRE(whet_find_kernel(function), cudaErrorInvalidDeviceFunction);
  return cudaDeviceSetSharedMemConfig(banks);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function, int threads, size_t shared) {
  cudaKernel_t found;
  TRY(__cudaGetKernel(&found, function));
  REQUIRE(blocks && threads > 0, cudaErrorInvalidValue);
  size_t most = threads > MAX_BLOCK_SIZE ? 0 : MAX_RESIDENT_THREADS / whet_round_up(threads, 32);
  shared += found->kernel->static_shared_size;
  if (shared && MAX_SHARED_ON_REQUEST / shared < most)
    most = MAX_SHARED_ON_REQUEST / shared;
  *blocks = most < MAX_RESIDENT_BLOCKS ? most : MAX_RESIDENT_BLOCKS;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function, int threads, size_t shared, unsigned flags) {
  REQUIRE(flags <= 1, cudaErrorInvalidValue);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}
