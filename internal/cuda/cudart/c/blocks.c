// Running blocks on one thread: its scratch memory, and the faults that become CUDA's errors.
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "runtime.h"

enum { SCRATCH_ALIGNMENT = 1024, SCRATCH_MARGIN = 64 << 10, SIGNAL_STACK_SIZE = 64 << 10 };

struct workspace {
  char *mapping;
  size_t size; // of each half of the mapping
  void *signal_stack;
};

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE};
static struct sigaction earlier_actions[NSIG];
static pthread_key_t workspace_key;
static _Thread_local struct workspace own_workspace;
// The initial-exec model keeps the signal handler from allocating.
static _Thread_local __attribute__((tls_model("initial-exec"))) sigjmp_buf *fault_exit;

static void on_fault(int number, siginfo_t *details, void *context) {
  if (fault_exit && details->si_code > 0)
    siglongjmp(*fault_exit, number == SIGSEGV || number == SIGBUS ? cudaErrorIllegalAddress : cudaErrorLaunchFailure);
  // It is the host's own.
  const struct sigaction *earlier = &earlier_actions[number];
  if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
    sigaction(number, earlier, NULL);
    raise(number);
  } else if (earlier->sa_flags & SA_SIGINFO) {
    earlier->sa_sigaction(number, details, context);
  } else {
    earlier->sa_handler(number);
  }
}

static void free_workspace(void *entry) {
  struct workspace *workspace = entry;
  if (workspace->signal_stack) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(workspace->signal_stack);
  }
  munmap(workspace->mapping, 2 * workspace->size);
  *workspace = (struct workspace){0};
}

static void catch_faults(void) {
  pthread_key_create(&workspace_key, free_workspace);
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  for (size_t i = 0; i < COUNT(fault_signals); i++)
    sigaction(fault_signals[i], &action, &earlier_actions[fault_signals[i]]);
}

static void start_workspace(struct workspace *workspace) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, catch_faults);
  pthread_setspecific(workspace_key, workspace);
  stack_t current;
  if (!sigaltstack(NULL, &current) && current.ss_flags & SS_DISABLE && (workspace->signal_stack = malloc(SIGNAL_STACK_SIZE)))
    sigaltstack(&(stack_t){.ss_sp = workspace->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

// PTX keeps addresses of shared memory in 32 bits, so the memory that this
// returns has one upper half in all its addresses.
static char *reserve_workspace(size_t size) {
  struct workspace *workspace = &own_workspace;
  if (size > workspace->size) {
    size = whet_round_up(size, 1 << 20);
    char *mapping = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
      return NULL;
    if (workspace->mapping)
      munmap(workspace->mapping, 2 * workspace->size);
    else
      start_workspace(workspace);
    workspace->mapping = mapping;
    workspace->size = size;
  }
  char *middle = workspace->mapping + workspace->size;
  return ((uintptr_t)workspace->mapping ^ (uintptr_t)middle) >> 32 ? middle : workspace->mapping;
}

static __attribute__((noinline)) cudaError_t run_in_order(const struct whet_kernel *kernel, const struct whet_block *shape,
                                                          struct whet_share *share) {
  struct whet_block block = *shape;
  const uint32_t *grid = block.grid_dim;
  uint32_t *index = block.block_index;
  size_t threads = whet_round_up(block.block_dim[0], 32) * block.block_dim[1] * block.block_dim[2];
  size_t shared = whet_round_up(block.dynamic_shared_size, SCRATCH_ALIGNMENT) + SCRATCH_ALIGNMENT;
  char *memory = reserve_workspace(2 * SCRATCH_MARGIN + shared + kernel->scratch_size + kernel->scratch_per_thread * threads);
  if (!memory)
    return cudaErrorLaunchOutOfResources;
  block.dynamic_shared = memory + SCRATCH_MARGIN;
  block.scratch = block.dynamic_shared + shared;
  uint64_t first = share->next, count = share->end - first, next_look = share->deadline ? 1 : count;
  if (first > 0) {
    index[0] = first % grid[0];
    index[1] = first / grid[0] % grid[1];
    index[2] = first / grid[0] / grid[1];
  }
  for (uint64_t done = 0; done < count; done++, share->next++) {
    if (done == next_look) {
      if (whet_ticks() > share->deadline)
        break;
      next_look *= 8;
    }
    cudaError_t failure = kernel->run(&block);
    if (failure)
      return failure;
    for (int axis = 0; axis < 3 && ++index[axis] == grid[axis]; axis++)
      index[axis] = 0;
  }
  return cudaSuccess;
}

cudaError_t whet_run_blocks(const struct whet_kernel *kernel, const struct whet_block *shape, struct whet_share *share) {
  // The host's rounding mode and traps are not the device's.
  enum { DEFAULT_CONTROL = 0x1f80, STATUS_FLAGS = 0x3f };
  volatile unsigned host_control = __builtin_ia32_stmxcsr();
  if ((host_control & ~STATUS_FLAGS) != DEFAULT_CONTROL)
    __builtin_ia32_ldmxcsr(DEFAULT_CONTROL);
  sigjmp_buf exit;
  cudaError_t failure = sigsetjmp(exit, 0);
  if (!failure) {
    fault_exit = &exit;
    failure = run_in_order(kernel, shape, share);
  }
  fault_exit = NULL;
  __builtin_ia32_ldmxcsr(host_control);
  return failure;
}
