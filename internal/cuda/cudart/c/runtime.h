// What the files of the CUDA runtime share.
//
// Every call does its work before it returns, so streams are always idle. Only
// a kernel's failure is held back, until a call that would wait for the device.
#ifndef WHET_RUNTIME_H
#define WHET_RUNTIME_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda_runtime_api.h"
#include "whet_kernel.h"

// The limits of compute capability 7.0.
enum {
  CAPABILITY_MAJOR = 7,
  MAX_BLOCK_SIZE = 1024,
  MAX_BLOCK_Z = 64,
  MAX_GRID_X = 0x7fffffff,
  MAX_GRID_YZ = 0xffff,
  MAX_SHARED = 48 << 10,
  MAX_SHARED_ON_REQUEST = 96 << 10,
  MAX_RESIDENT_THREADS = 2048,
  MAX_RESIDENT_BLOCKS = 32,
  MAX_PITCH = 0x7fffffff,
  PITCH_ALIGNMENT = 512,
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

// REQUIRE and TRY leave a function of the API with an error, which becomes the thread's last.
#define REQUIRE(condition, error) \
  do {                            \
    if (!(condition))             \
      return whet_fail(error);    \
  } while (0)

#define TRY(call)                           \
  do {                                      \
    cudaError_t outcome = (call);           \
    REQUIRE(outcome == cudaSuccess, outcome); \
  } while (0)

static inline size_t whet_round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// errors.c

cudaError_t whet_fail(cudaError_t error);
// Records that a kernel has failed. No later work is done.
void whet_kernel_failed(cudaError_t error);
bool whet_device_stopped(void);
// Gives the failure that the program has been told of, if any.
cudaError_t whet_sticky_error(void);
// Gives any failure, as a call does that waits for the device.
cudaError_t whet_wait(void);
void whet_forget_failure(void);

// allocations.c

enum whet_memory { DEVICE_MEMORY, MANAGED_MEMORY, PINNED_MEMORY, REGISTERED_MEMORY, DEVICE_VARIABLE, MANAGED_VARIABLE, HEAP_MEMORY };

struct whet_allocation {
  char *start;
  size_t size;
  enum whet_memory kind;
  void *block; // what calloc gave, if the runtime owns the memory
};

// Gives null when memory is short.
void *whet_allocate(size_t size, enum whet_memory kind);
// Records memory that the runtime does not own, unless it overlaps other records.
bool whet_adopt(void *start, size_t size, enum whet_memory kind);
// Ends the allocation that starts at an address, if it has one of the kinds whose bits are set.
bool whet_release(void *start, unsigned kinds);
void whet_release_all(void);
bool whet_look_up(const void *address, struct whet_allocation *found);
size_t whet_total_memory(void);
size_t whet_allocated_memory(void);

// modules.c

// A kernel as the host knows it.
struct CUkern_st {
  const struct whet_kernel *kernel;
  // A checked kernel runs its blocks in order, so that its first report is always the same.
  bool is_checked;
  _Atomic size_t max_dynamic_shared;
  // How long a thread took in the last launch, or 0.
  _Atomic float ticks_per_thread;
};

// These give null for an address that was never registered.
cudaKernel_t whet_find_kernel(const void *host_function);
const struct whet_variable *whet_find_variable(const void *host_variable);
// Gives every variable its first value again.
void whet_restore_variables(void);

// streams.c

// Says whether work may be queued on a stream.
cudaError_t whet_check_stream(cudaStream_t stream);

// pool.c

int whet_core_count(void);
// Runs every block of a launch, and gives the first failure.
cudaError_t whet_run_grid(cudaKernel_t function, const struct whet_block *shape);

// blocks.c

// The processor's time stamps, of which a nanosecond has two to four, cost far less than the system's clock.
static inline uint64_t whet_ticks(void) { return __builtin_ia32_rdtsc(); }

struct whet_share {
  uint64_t next, end; // numbers of blocks
  uint64_t deadline;  // in ticks, or 0
};

// Runs blocks on this thread, until the share ends or its deadline is seen to have passed. A fault becomes an error.
cudaError_t whet_run_blocks(const struct whet_kernel *kernel, const struct whet_block *shape, struct whet_share *share);

#endif
