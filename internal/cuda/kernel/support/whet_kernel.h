// What compiled kernels and the CUDA runtime know of each other.
// abi.go mirrors these layouts.
#ifndef WHET_KERNEL_H
#define WHET_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One block of a launch, which the runtime has validated. A kernel does not change it.
struct whet_block {
  void *const *arguments; // the address of each, as for cudaLaunchKernel
  // Both belong to the calling thread, are aligned to 1024 bytes and may hold anything.
  // They start within 1 GB of each other.
  char *dynamic_shared;
  char *scratch; // scratch_size + scratch_per_thread * (x rounded up to 32) * y * z bytes
  uint32_t block_dim[3], block_index[3], grid_dim[3];
  uint32_t dynamic_shared_size;
};

struct whet_parameter {
  uint32_t size, align;
};

struct whet_kernel {
  const char *name; // as in the device code, so mangled
  // Runs every thread of one block, and returns 0 or a sticky cudaError_t. It
  // may be left by siglongjmp from a signal handler.
  int (*run)(const struct whet_block *);
  const struct whet_parameter *parameters;
  uint64_t parameter_count;
  uint64_t static_shared_size; // for limits and attributes; it lies in the scratch
  uint64_t scratch_size, scratch_per_thread;
};

struct whet_variable {
  const char *name;
  void *address;
  uint64_t size;
};

// A module starts with this where a fat binary's container has 0xBA55ED50.
#define WHET_MODULE_MAGIC 0x74656877u

struct whet_module {
  uint32_t magic;
  uint32_t checked; // compiled for --check
  const struct whet_kernel *kernels;
  uint64_t kernel_count;
  const struct whet_variable *variables;
  uint64_t variable_count;
};

// The runtime defines these, and any thread that runs a block may call them.

// Finds the live device, managed or pinned allocation that holds an address.
bool whet_find_allocation(const void *address, char **start, size_t *size);
// malloc and free in device code. whet_find_allocation knows their memory.
void *whet_device_malloc(size_t size);
void whet_device_free(void *address);

#endif
