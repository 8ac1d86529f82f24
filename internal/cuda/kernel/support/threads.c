// Runs the threads of a block one at a time, each on a stack of its own, so
// that a thread can wait for others anywhere: in any loop, and under any calls.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "whet_threads.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
  WARP = 32,
  MAX_THREADS = 1024,
  PAGE = 4096,
  // Room for recursion and the C library. The odd part spreads stacks over the cache's sets.
  SPARE_STACK = 256 * 1024 + 320,
  // A thread that does this many atomics, or a warp this many steps in
  // lockstep, may be waiting for another, which then gets a turn.
  ATOMICS_PER_TURN = 64,
  STEPS_PER_TURN = 4096,
  LAUNCH_OUT_OF_RESOURCES = 701,
};

enum state { READY, DONE, AT_BARRIER, RELAXING, CONVERGING, SYNCING, EXCHANGING, VOTING };

struct fiber {
  struct whet_thread thread;
  char *stack;       // its lowest address, or null before the thread starts
  void *stack_pointer;
  enum state state;
  uint32_t members, value, operand, result, atomics;
  const struct whet_site *barrier;
  uint64_t past; // see whet_check_past
};

// One for each thread of the host. The stacks follow it, above a guard page.
struct scheduler {
  size_t mapped;
  const struct whet_program *program;
  size_t stack_size;
  char *free_stack;
  void *stack_pointer;
  struct fiber *running;
  int error;
  struct fiber fibers[MAX_THREADS];
};

static __thread struct scheduler *scheduler;
static pthread_key_t scheduler_key;

// Saves the registers that calls preserve, and goes on where another stack was left.
void whet_switch_stack(void **saved, void *next);
__asm__(".pushsection .text\n"
        "whet_switch_stack:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi)\n"
        "  mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  pop %rax\n"
        "  jmp *%rax\n"
        ".popsection");
enum { SAVED_REGISTERS = 6 };

static uint32_t wait_as(enum state state) {
  struct scheduler *s = scheduler;
  struct fiber *self = s->running;
  self->state = state;
  whet_switch_stack(&self->stack_pointer, s->stack_pointer);
  return self->result;
}

static void thread_main(void) {
  scheduler->program->thread(scheduler->running->thread.block->arguments);
  wait_as(DONE);
}

static void resume(struct scheduler *s, struct fiber *fiber) {
  bool is_new = !fiber->stack;
  if (is_new) {
    fiber->stack = s->free_stack;
    void **top = (void **)(fiber->stack + s->stack_size);
    *--top = NULL; // thread_main's return address
    *--top = (void *)thread_main;
    fiber->stack_pointer = top - SAVED_REGISTERS;
  }
  s->running = fiber;
  whet_switch_stack(&s->stack_pointer, fiber->stack_pointer);
  // A thread that never waits leaves its stack, still cached, to the next.
  if (is_new && fiber->state != DONE)
    s->free_stack += s->stack_size;
}

static uint32_t lanes_in(const struct fiber *warp, int size, enum state state) {
  uint32_t lanes = 0;
  for (int i = 0; i < size; i++)
    lanes |= (uint32_t)(warp[i].state == state) << i;
  return lanes;
}

#define EACH_LANE(lane, set) for (uint32_t left = (set), lane; left && (lane = __builtin_ctz(left), 1); left &= left - 1)

// Completes the operation at which a group of lanes waits.
static void complete(struct fiber *warp, uint32_t group) {
  uint32_t votes = 0;
  EACH_LANE(lane, group) votes |= (warp[lane].value & 1) << lane;
  EACH_LANE(lane, group) {
    struct fiber *f = &warp[lane];
    if (f->state == EXCHANGING)
      f->result = (group & f->members) >> f->operand & 1 ? warp[f->operand].value : f->value;
    else
      f->result = f->state == VOTING ? votes & f->members : group;
    f->state = READY;
  }
}

// Completes the warp operations whose members have all come, or else all that wait.
static bool complete_collectives(struct fiber *warp, int size, bool all_came) {
  uint32_t alive = 0, waiting = 0;
  for (int i = 0; i < size; i++) {
    alive |= (uint32_t)(warp[i].state != DONE) << i;
    waiting |= (uint32_t)(warp[i].state >= SYNCING) << i;
  }
  bool any = false;
  while (waiting) {
    const struct fiber *first = &warp[__builtin_ctz(waiting)];
    uint32_t wanted = first->members & alive, group = 0;
    EACH_LANE(lane, waiting) group |= (uint32_t)(warp[lane].state == first->state && (warp[lane].members & alive) == wanted) << lane;
    waiting &= ~group;
    if (!all_came || !(wanted & ~group)) {
      complete(warp, group);
      any = true;
    }
  }
  return any;
}

// Lets the lanes that are furthest behind go on together, as hardware does, and returns them.
static uint32_t converge(struct fiber *warp, uint32_t waiting) {
  uint32_t earliest = UINT32_MAX, group = 0;
  EACH_LANE(lane, waiting) earliest = warp[lane].operand < earliest ? warp[lane].operand : earliest;
  EACH_LANE(lane, waiting) group |= (uint32_t)(warp[lane].operand == earliest) << lane;
  complete(warp, group);
  return group;
}

// Gives a warp a turn, and reports whether it could go on by itself.
static bool run_warp(struct scheduler *s, struct fiber *warp, int size) {
  for (int steps = 0; steps < STEPS_PER_TURN; steps++) {
    EACH_LANE(lane, lanes_in(warp, size, READY)) {
      resume(s, &warp[lane]);
      if (s->error)
        return false;
    }
    if (complete_collectives(warp, size, true))
      continue;
    uint32_t converging = lanes_in(warp, size, CONVERGING), relaxing = lanes_in(warp, size, RELAXING);
    if (converging) {
      converge(warp, converging);
    } else if (relaxing) {
      complete(warp, relaxing);
      return true;
    } else if (!complete_collectives(warp, size, false)) { // their members wait elsewhere, which CUDA leaves undefined
      return false;
    }
  }
  for (uint32_t left = lanes_in(warp, size, CONVERGING); left;)
    left &= ~converge(warp, left);
  complete(warp, lanes_in(warp, size, RELAXING));
  return true;
}

static void check_barrier(const struct fiber *waiter, const struct fiber *other) {
  const struct whet_site *site = waiter->barrier;
  const uint32_t *index = waiter->thread.index;
  if (other->state == AT_BARRIER && other->barrier != site)
    whet_report(other->barrier, &other->thread, "divergent barrier: thread (%u, %u, %u) waits at another, at %s", index[0], index[1],
                index[2], site->position);
  if (other->state == DONE && other->past >> site->bit & 1)
    whet_report(site, &other->thread, "divergent barrier: the thread went past it, while thread (%u, %u, %u) waits there", index[0],
                index[1], index[2]);
}

// Releases the threads at a barrier, and reports whether there were any.
static bool release_barrier(struct fiber *fibers, int count) {
  const struct fiber *first = NULL;
  uint32_t total = 0;
  for (int i = 0; i < count; i++)
    if (fibers[i].state == AT_BARRIER) {
      first = first ? first : &fibers[i];
      total += fibers[i].value;
    }
  if (!first)
    return false;
  for (int i = 0; i < count && first->barrier->bit < 64; i++)
    check_barrier(first, &fibers[i]);
  for (int i = 0; i < count; i++)
    if (fibers[i].state == AT_BARRIER) {
      fibers[i].state = READY;
      fibers[i].result = total;
    }
  return true;
}

static void unmap_scheduler(void *s) { munmap(s, ((struct scheduler *)s)->mapped); }

static void make_scheduler_key(void) { pthread_key_create(&scheduler_key, unmap_scheduler); }

static struct scheduler *prepare_scheduler(const struct whet_program *program, int threads) {
  size_t stack_size = (program->stack_size + PAGE - 1) / PAGE * PAGE + SPARE_STACK;
  size_t guard = (sizeof *scheduler + PAGE - 1) / PAGE * PAGE, needed = guard + PAGE + threads * stack_size;
  if (!scheduler || scheduler->mapped < needed) {
    char *memory = mmap(NULL, needed, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
      return NULL;
    mprotect(memory + guard, PAGE, PROT_NONE);
    madvise(memory, needed, MADV_NOHUGEPAGE);
    if (scheduler)
      unmap_scheduler(scheduler);
    scheduler = (struct scheduler *)memory;
    scheduler->mapped = needed;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_scheduler_key);
    pthread_setspecific(scheduler_key, scheduler);
  }
  scheduler->program = program;
  scheduler->stack_size = stack_size;
  scheduler->free_stack = (char *)scheduler + guard + PAGE;
  scheduler->error = 0;
  return scheduler;
}

int whet_run_threads(const struct whet_block *block, const struct whet_program *program) {
  const uint32_t *dim = block->block_dim;
  struct scheduler *s = prepare_scheduler(program, dim[0] * dim[1] * dim[2]);
  if (!s)
    return LAUNCH_OUT_OF_RESOURCES;
  int count = 0;
  for (uint32_t z = 0; z < dim[2]; z++)
    for (uint32_t y = 0; y < dim[1]; y++)
      for (uint32_t x = 0; x < dim[0]; x++, count++)
        s->fibers[count] = (struct fiber){.thread = {block, {x, y, z}, count % WARP}};
  for (bool busy = true; busy;) {
    busy = false;
    for (int first = 0; first < count; first += WARP) {
      busy |= run_warp(s, &s->fibers[first], count - first < WARP ? count - first : WARP);
      if (s->error)
        return s->error;
    }
    busy = busy || release_barrier(s->fibers, count);
  }
  return 0;
}

const struct whet_thread *whet_current_thread(void) { return &scheduler->running->thread; }

const struct whet_program *whet_current_program(void) { return scheduler->program; }

bool whet_on_own_stack(const char *address, uint64_t size) {
  uintptr_t offset = (uintptr_t)address - (uintptr_t)scheduler->running->stack;
  return offset < scheduler->stack_size && size <= scheduler->stack_size - offset;
}

void whet_abort_block(int error) {
  scheduler->error = error;
  wait_as(DONE);
  __builtin_unreachable();
}

uint32_t whet_barrier(const struct whet_site *site, uint32_t count) {
  scheduler->running->barrier = site;
  scheduler->running->value = count;
  return wait_as(AT_BARRIER);
}

static uint32_t wait_in_warp(enum state state, uint32_t members, uint32_t value, uint32_t operand) {
  struct fiber *self = scheduler->running;
  self->members = members;
  self->value = value;
  self->operand = operand;
  return wait_as(state);
}

void whet_sync_warp(uint32_t members) { wait_in_warp(SYNCING, members, 0, 0); }

uint32_t whet_exchange(uint32_t members, uint32_t value, uint32_t lane) { return wait_in_warp(EXCHANGING, members, value, lane % WARP); }

uint32_t whet_ballot(uint32_t members, uint32_t vote) { return wait_in_warp(VOTING, members, vote, 0); }

uint32_t whet_converge(uint32_t site_number) { return wait_in_warp(CONVERGING, 0, 0, site_number); }

void whet_relax(void) {
  if (++scheduler->running->atomics % ATOMICS_PER_TURN == 0)
    wait_as(RELAXING);
}

void whet_check_past(uint64_t barriers) { scheduler->running->past |= barriers; }
