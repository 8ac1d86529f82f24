// Each thread's last error, the device's sticky error, and their names.
#include "runtime.h"

static _Thread_local cudaError_t last_error;
static _Atomic cudaError_t kernel_failure, reported_failure;

cudaError_t whet_fail(cudaError_t error) { return last_error = error; }

void whet_kernel_failed(cudaError_t error) {
  cudaError_t none = cudaSuccess;
  atomic_compare_exchange_strong(&kernel_failure, &none, error);
}

bool whet_device_stopped(void) { return kernel_failure != cudaSuccess; }

cudaError_t whet_sticky_error(void) { return reported_failure; }

cudaError_t whet_wait(void) { return whet_device_stopped() ? reported_failure = kernel_failure : cudaSuccess; }

void whet_forget_failure(void) { kernel_failure = reported_failure = last_error = cudaSuccess; }

cudaError_t cudaPeekAtLastError(void) { return last_error ? last_error : whet_sticky_error(); }

cudaError_t cudaGetLastError(void) {
  cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(name, code) \
  case code:             \
    return "cudaError" #name;
  switch ((int)error) {
    WHET_CUDA_ERRORS(NAME)
  case cudaSuccess:
    return "cudaSuccess";
  }
#undef NAME
  return "unrecognized error code";
}

// Programs and their tests match these words, so they are CUDA's.
static const struct {
  cudaError_t error;
  const char *text;
} descriptions[] = {
    {cudaSuccess, "no error"},
    {cudaErrorInvalidValue, "invalid argument"},
    {cudaErrorMemoryAllocation, "out of memory"},
    {cudaErrorInitializationError, "initialization error"},
    {cudaErrorInvalidConfiguration, "invalid configuration argument"},
    {cudaErrorInvalidPitchValue, "invalid pitch argument"},
    {cudaErrorInvalidSymbol, "invalid device symbol"},
    {cudaErrorInvalidDevicePointer, "invalid device pointer"},
    {cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"},
    {cudaErrorMissingConfiguration, "__global__ function call is not configured"},
    {cudaErrorInvalidDeviceFunction, "invalid device function"},
    {cudaErrorNoDevice, "no CUDA-capable device is detected"},
    {cudaErrorInvalidDevice, "invalid device ordinal"},
    {cudaErrorUnsupportedLimit, "limit is not supported on this architecture"},
    {cudaErrorInvalidResourceHandle, "invalid resource handle"},
    {cudaErrorNotReady, "device not ready"},
    {cudaErrorIllegalAddress, "an illegal memory access was encountered"},
    {cudaErrorLaunchOutOfResources, "too many resources requested for launch"},
    {cudaErrorAssert, "device-side assert triggered"},
    {cudaErrorHostMemoryAlreadyRegistered, "part or all of the requested memory range is already mapped"},
    {cudaErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region"},
    {cudaErrorIllegalInstruction, "an illegal instruction was encountered"},
    {cudaErrorMisalignedAddress, "misaligned address"},
    {cudaErrorLaunchFailure, "unspecified launch failure"},
    {cudaErrorNotSupported, "operation not supported"},
    {cudaErrorUnknown, "unknown error"},
};

const char *cudaGetErrorString(cudaError_t error) {
  for (size_t i = 0; i < COUNT(descriptions); i++)
    if (descriptions[i].error == error)
      return descriptions[i].text;
  return cudaGetErrorName(error);
}
