// Streams and events. Work is done as it is queued, which is one of the orders that CUDA allows.
#include <time.h>

#include "runtime.h"

enum handle_kind { DESTROYED, STREAM, EVENT };

// Handles are reused but never freed, so a stale one can be refused.
struct handle {
  enum handle_kind kind;
  unsigned flags;
  int64_t recorded_at; // or 0
  struct handle *next_unused;
};

static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle *unused_handles;

static int64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static cudaError_t create_handle(void *result, enum handle_kind kind, unsigned flags, unsigned known_flags) {
  TRY(whet_sticky_error());
  REQUIRE(result && !(flags & ~known_flags), cudaErrorInvalidValue);
  pthread_mutex_lock(&handles_lock);
  struct handle *handle = unused_handles;
  if (handle)
    unused_handles = handle->next_unused;
  pthread_mutex_unlock(&handles_lock);
  REQUIRE(handle || (handle = malloc(sizeof *handle)), cudaErrorMemoryAllocation);
  *handle = (struct handle){.kind = kind, .flags = flags};
  memcpy(result, &handle, sizeof handle);
  return cudaSuccess;
}

static bool is_built_in(const void *handle) { return (uintptr_t)handle <= (uintptr_t)cudaStreamPerThread; }

static cudaError_t check_handle(const void *handle, enum handle_kind kind) {
  TRY(whet_sticky_error());
  REQUIRE(!is_built_in(handle) && ((const struct handle *)handle)->kind == kind, cudaErrorInvalidResourceHandle);
  return cudaSuccess;
}

static cudaError_t destroy_handle(struct handle *handle, enum handle_kind kind) {
  TRY(check_handle(handle, kind));
  pthread_mutex_lock(&handles_lock);
  *handle = (struct handle){.kind = DESTROYED, .next_unused = unused_handles};
  unused_handles = handle;
  pthread_mutex_unlock(&handles_lock);
  return cudaSuccess;
}

cudaError_t whet_check_stream(cudaStream_t stream) {
  return is_built_in(stream) ? whet_sticky_error() : check_handle(stream, STREAM);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  return create_handle(stream, STREAM, flags, cudaStreamNonBlocking);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

// There is one priority, to which every other is clamped.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
  (void)priority;
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  if (least)
    *least = 0;
  if (greatest)
    *greatest = 0;
  return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
  TRY(whet_check_stream(stream));
  REQUIRE(priority, cudaErrorInvalidValue);
  return cudaDeviceGetStreamPriorityRange(priority, NULL);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
  TRY(whet_check_stream(stream));
  REQUIRE(flags, cudaErrorInvalidValue);
  *flags = is_built_in(stream) ? cudaStreamDefault : ((struct handle *)stream)->flags;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy_handle((struct handle *)stream, STREAM); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  TRY(whet_wait());
  return whet_check_stream(stream);
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  TRY(whet_check_stream(stream));
  REQUIRE(flags <= 1, cudaErrorInvalidValue);
  return check_handle(event, EVENT);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags) {
  TRY(whet_check_stream(stream));
  REQUIRE(callback && !flags, cudaErrorInvalidValue);
  callback(stream, whet_wait(), data);
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
  TRY(whet_check_stream(stream));
  REQUIRE(function, cudaErrorInvalidValue);
  if (!whet_device_stopped())
    function(data);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  return create_handle(event, EVENT, flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess);
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy_handle((struct handle *)event, EVENT); }

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  TRY(cudaStreamWaitEvent(stream, event, flags));
  ((struct handle *)event)->recorded_at = nanoseconds_now();
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return cudaEventRecordWithFlags(event, stream, 0); }

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  TRY(whet_wait());
  return check_handle(event, EVENT);
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  REQUIRE(milliseconds, cudaErrorInvalidValue);
  TRY(cudaEventSynchronize(start));
  TRY(cudaEventSynchronize(end));
  const struct handle *first = (struct handle *)start, *last = (struct handle *)end;
  bool is_timed = !((first->flags | last->flags) & cudaEventDisableTiming);
  REQUIRE(is_timed && first->recorded_at && last->recorded_at, cudaErrorInvalidResourceHandle);
  *milliseconds = (last->recorded_at - first->recorded_at) / 1e6;
  return cudaSuccess;
}
