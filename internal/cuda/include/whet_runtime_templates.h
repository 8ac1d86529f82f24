// The C++ overloads of the runtime's functions, which spare their callers a cast.
#ifndef WHET_RUNTIME_TEMPLATES_H
#define WHET_RUNTIME_TEMPLATES_H

#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C++" {

template <class T> cudaError_t cudaMalloc(T **address, size_t size) { return cudaMalloc((void **)address, size); }

template <class T> cudaError_t cudaMallocAsync(T **address, size_t size, cudaStream_t stream) {
  return cudaMallocAsync((void **)address, size, stream);
}

template <class T> cudaError_t cudaMallocManaged(T **address, size_t size, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void **)address, size, flags);
}

template <class T> cudaError_t cudaMallocPitch(T **address, size_t *pitch, size_t width, size_t height) {
  return cudaMallocPitch((void **)address, pitch, width, height);
}

template <class T> cudaError_t cudaMallocHost(T **address, size_t size, unsigned flags = 0) {
  return cudaHostAlloc((void **)address, size, flags);
}

template <class T> cudaError_t cudaHostAlloc(T **address, size_t size, unsigned flags) {
  return cudaHostAlloc((void **)address, size, flags);
}

template <class T> cudaError_t cudaHostGetDevicePointer(T **address, void *host, unsigned flags) {
  return cudaHostGetDevicePointer((void **)address, host, flags);
}

template <class T> cudaError_t cudaGetSymbolAddress(void **address, const T &symbol) {
  return cudaGetSymbolAddress(address, (const void *)&symbol);
}

template <class T> cudaError_t cudaGetSymbolSize(size_t *size, const T &symbol) {
  return cudaGetSymbolSize(size, (const void *)&symbol);
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *from, size_t size, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void *)&symbol, from, size, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t size, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, (const void *)&symbol, size, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t size, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
  return cudaMemcpyToSymbolAsync((const void *)&symbol, from, size, offset, kind, stream);
}

template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t size, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
  return cudaMemcpyFromSymbolAsync(to, (const void *)&symbol, size, offset, kind, stream);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }

template <class T>
cudaError_t cudaLaunchKernel(T *function, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
                             cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void *)function, grid, block, arguments, shared, stream);
}

template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *function) {
  return cudaFuncGetAttributes(attributes, (const void *)function);
}

template <class T> cudaError_t cudaFuncSetAttribute(T *function, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void *)function, attribute, value);
}

template <class T> cudaError_t cudaFuncSetCacheConfig(T *function, cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void *)function, preference);
}

template <class T> cudaError_t cudaFuncSetSharedMemConfig(T *function, cudaSharedMemConfig banks) {
  return cudaFuncSetSharedMemConfig((const void *)function, banks);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T function, int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)function, threads, shared);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *threads, T function, size_t shared = 0, int limit = 0) {
  int cores = 0, blocks = 0;
  *threads = limit > 0 && limit < 1024 ? limit : 1024;
  cudaDeviceGetAttribute(&cores, cudaDevAttrMultiProcessorCount, 0);
  cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, *threads, shared);
  *grid = cores * blocks;
  return error;
}
}
#endif

#endif
