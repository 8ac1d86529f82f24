// Spreading a launch's blocks over the cores.
//
// The launching thread always works, and asks for helpers only if the rest of
// the grid will outlast their waking. It never waits for one that has not yet
// joined, so a busy machine costs it little.
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime.h"

// Times are in ticks: sharing pays from about 40 microseconds.
enum { WORTH_SHARING = 120000, LEAST_SHARE = 12000, SPIN_TIME = 150000, HELPER_STACK_SIZE = 64 << 20 };

struct grid {
  const struct whet_kernel *kernel;
  const struct whet_block *shape;
  uint64_t block_count, least_share;
  _Atomic uint64_t next_block;
  _Atomic cudaError_t failure;
};

// A word that threads wait on.
struct beacon {
  _Atomic uint32_t value, sleepers;
};

enum { OPEN = 1 << 30 };

static struct {
  atomic_flag in_use;
  int helper_count;
  struct grid *grid;
  _Alignas(64) struct beacon launches;
  // OPEN while helpers may join, plus the number that have.
  _Alignas(64) struct beacon members;
} pool;

int whet_core_count(void) {
  static _Atomic int count;
  cpu_set_t cores;
  if (!count)
    count = sched_getaffinity(0, sizeof cores, &cores) ? (int)sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&cores);
  return count;
}

static void await_change(struct beacon *beacon, uint32_t seen) {
  for (uint64_t until = whet_ticks() + SPIN_TIME; beacon->value == seen && whet_ticks() < until;)
    __builtin_ia32_pause();
  while (beacon->value == seen) {
    beacon->sleepers++;
    syscall(SYS_futex, &beacon->value, FUTEX_WAIT_PRIVATE, seen, NULL);
    beacon->sleepers--;
  }
}

static void wake_sleepers(struct beacon *beacon, int count) {
  if (beacon->sleepers)
    syscall(SYS_futex, &beacon->value, FUTEX_WAKE_PRIVATE, count);
}

// Shares shrink as the grid runs out, so that all threads end together. It returns how many blocks it ran.
static uint64_t work_on(struct grid *grid) {
  uint64_t done = 0;
  for (uint64_t first = grid->next_block; first < grid->block_count && !grid->failure; first = grid->next_block) {
    uint64_t left = grid->block_count - first, count = left / (4 * whet_core_count());
    if (count < grid->least_share)
      count = grid->least_share < left ? grid->least_share : left;
    if (!atomic_compare_exchange_strong(&grid->next_block, &first, first + count))
      continue;
    cudaError_t none = cudaSuccess, failure = whet_run_blocks(grid->kernel, grid->shape, &(struct whet_share){first, first + count, 0});
    if (failure)
      atomic_compare_exchange_strong(&grid->failure, &none, failure);
    done += count;
  }
  return done;
}

static bool join_grid(void) {
  for (uint32_t members = pool.members.value; members & OPEN;)
    if (atomic_compare_exchange_weak(&pool.members.value, &members, members + 1))
      return true;
  return false;
}

static void *help(void *unused) {
  for (;;) {
    uint32_t launches = pool.launches.value;
    if (join_grid()) {
      work_on(pool.grid);
      if (--pool.members.value == 0)
        wake_sleepers(&pool.members, 1);
    }
    await_change(&pool.launches, launches);
  }
  return unused;
}

// Helpers leave the program's signals to its own threads.
static void start_helpers(int count) {
  sigset_t blocked, earlier;
  sigfillset(&blocked);
  const int kept[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGPROF};
  for (size_t i = 0; i < COUNT(kept); i++)
    sigdelset(&blocked, kept[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &earlier);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, HELPER_STACK_SIZE);
  // Without a helper that could not start, the others do more.
  for (pthread_t helper; pool.helper_count < count; pool.helper_count++)
    pthread_create(&helper, &attributes, help, NULL);
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

static void open_grid(struct grid *grid) {
  uint64_t shares = (grid->block_count - grid->next_block + grid->least_share - 1) / grid->least_share;
  int helpers = (shares < (uint64_t)whet_core_count() ? (int)shares : whet_core_count()) - 1;
  pool.grid = grid;
  pool.members.value = OPEN;
  pool.launches.value++;
  wake_sleepers(&pool.launches, helpers);
  if (pool.helper_count < helpers)
    start_helpers(helpers);
}

static void close_grid(void) {
  for (uint32_t members = pool.members.value -= OPEN; members; members = pool.members.value)
    await_change(&pool.members, members);
  atomic_flag_clear(&pool.in_use);
}

static float threads_of(const struct whet_block *shape) { return shape->block_dim[0] * shape->block_dim[1] * shape->block_dim[2]; }

// Remembers how long some blocks took, and returns the time for one.
static float note_pace(cudaKernel_t function, const struct whet_block *shape, uint64_t start, uint64_t blocks) {
  float block_time = (float)(int64_t)(whet_ticks() - start + 1) / (int64_t)blocks;
  atomic_store_explicit(&function->ticks_per_thread, block_time / threads_of(shape), memory_order_relaxed);
  return block_time;
}

static cudaError_t share_out(cudaKernel_t function, const struct whet_block *shape, struct whet_share rest, float block_time) {
  struct grid grid = {function->kernel, shape, rest.end, 1 + (block_time >= 1 ? LEAST_SHARE / block_time : 0), rest.next, cudaSuccess};
  // Host threads that launch at the same time already keep several cores busy.
  bool has_pool = !atomic_flag_test_and_set(&pool.in_use);
  if (has_pool)
    open_grid(&grid);
  uint64_t start = whet_ticks(), done = work_on(&grid);
  if (done)
    note_pace(function, shape, start, done);
  if (has_pool)
    close_grid();
  return grid.failure;
}

cudaError_t whet_run_grid(cudaKernel_t function, const struct whet_block *shape) {
  struct whet_share all = {.end = (uint64_t)shape->grid_dim[0] * shape->grid_dim[1] * shape->grid_dim[2]};
  if (all.end == 1 || whet_core_count() == 1 || function->is_checked)
    return whet_run_blocks(function->kernel, shape, &all);
  float block_time = threads_of(shape) * atomic_load_explicit(&function->ticks_per_thread, memory_order_relaxed);
  if (block_time > 0 && block_time * (int64_t)all.end < WORTH_SHARING) {
    // The last launch may be no guide to this one.
    uint64_t start = whet_ticks();
    all.deadline = start + WORTH_SHARING;
    cudaError_t failure = whet_run_blocks(function->kernel, shape, &all);
    if (failure)
      return failure;
    block_time = note_pace(function, shape, start, all.next);
  }
  return all.next < all.end ? share_out(function, shape, all, block_time) : cudaSuccess;
}
