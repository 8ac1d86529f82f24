// What compiled device code calls. abi.go and threads.go mirror it.
#ifndef WHET_THREADS_H
#define WHET_THREADS_H

#include "whet_kernel.h"

#pragma GCC visibility push(default)

// The running thread of a kernel that runs one thread at a time.
struct whet_thread {
  const struct whet_block *block;
  uint32_t index[3], lane;
};

struct whet_range {
  const char *start;
  uint64_t size;
};

// A kernel that runs one thread at a time.
struct whet_program {
  void (*thread)(void *const *arguments);
  const char *name;    // as in the source
  uint64_t stack_size; // for the local variables of its functions
  // For --check: the module's variables, and how much of the scratch is shared memory.
  const struct whet_range *variables;
  uint64_t variable_count, shared_size;
};

// A place in device code.
struct whet_site {
  const char *position; // FILE:LINE:COLUMN, or as much as is known
  uint64_t bit; // of a barrier under --check, in whet_check_past's set; else 64
};

int whet_run_threads(const struct whet_block *, const struct whet_program *);
const struct whet_thread *whet_current_thread(void);
_Noreturn void whet_abort_block(int error);

uint32_t whet_barrier(const struct whet_site *, uint32_t count);
void whet_sync_warp(uint32_t members);
uint32_t whet_exchange(uint32_t members, uint32_t value, uint32_t lane);
uint32_t whet_ballot(uint32_t members, uint32_t vote);
// Waits for the lanes that are behind, and returns those at the same site. A
// function's site numbers rise along every path that closes no loop.
uint32_t whet_converge(uint32_t site_number);
// Now and then lets other threads run, in case this one spins on an atomic.
void whet_relax(void);

uint64_t whet_clock(void);
int whet_printf(const char *format, const char *arguments);
void whet_assert_failed(const char *message, const char *file, uint32_t line, const char *function, uint32_t block_x,
                        uint32_t block_y, uint32_t block_z, uint32_t x, uint32_t y, uint32_t z);

// Checks an access that must lie within an object.
void whet_check_object(const struct whet_site *, uint32_t writes, const char *address, uint64_t size, const char *object,
                       uint64_t object_size);
// Checks any other access. If it is known to start from a kernel's argument, that is the base.
void whet_check_pointer(const struct whet_site *, uint32_t writes, const char *address, uint64_t size, const char *base);
// Notes that the running thread works on past some barriers, and cannot come back to them.
void whet_check_past(uint64_t barriers);

#pragma GCC visibility pop

// Between the files here.
const struct whet_program *whet_current_program(void);
bool whet_on_own_stack(const char *address, uint64_t size);
__attribute__((format(printf, 3, 4))) _Noreturn void whet_report(const struct whet_site *, const struct whet_thread *,
                                                                 const char *format, ...);

#endif
