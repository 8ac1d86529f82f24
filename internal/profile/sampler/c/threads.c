// Making every thread interrupt itself as it uses the processor.
//
// A thread has two sources of signals. A perf event fires at the chosen rate, but without
// privileges only in user code. A timer fires at each tick of the scheduler, and accounts for
// the time in the kernel, and for all of it where perf events are forbidden. Both deliver on
// the way back to user code, so no system call is interrupted.
#include <asm/prctl.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <threads.h>

#include "sampler.h"

// SIGURG is hardly used, does not queue up, and is ignored should the handler be gone.
enum { SAMPLE_SIGNAL = SIGURG, PAGE = 4096, HANDLER_STACK_SIZE = 64 << 10 };

// The kernel's names for the calling thread's clocks that count whole ticks.
enum { ALL_TICKS = -4, USER_TICKS = -3 };

struct thread {
  char handler_stack[HANDLER_STACK_SIZE];
  struct tracer tracer;
  // event is the perf event's mapping, or 0. It keeps the event alive without using up a descriptor.
  long event;
  bool is_in_step, has_ticked;
  int timer;
  // clocks are as they were at the last tick. unsampled is the time in user code, and in the kernel, that no sample has yet.
  struct clocks {
    int64_t exact, all_ticks, user_ticks;
  } clocks;
  int64_t unsampled[2];
  struct counters *counters;
};

static _Thread_local struct thread *this_thread __attribute__((tls_model("initial-exec")));
static pthread_key_t thread_key;
static struct sigaction programs_action;

// NEXT is the definition that one here hides.
#define NEXT(name)                                                   \
  ({                                                                 \
    static void *_Atomic found;                                      \
    (__typeof__(&name))(found ?: (found = dlsym(RTLD_NEXT, #name))); \
  })

static long thread_id(void) { return system_call(SYS_gettid, 0, 0, 0, 0, 0); }

static void close_event(struct thread *thread) {
  if (thread->event)
    system_call(SYS_munmap, thread->event, PAGE, 0, 0, 0);
  thread->event = 0;
}

static void open_event(struct thread *thread, uint64_t period) {
  struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER0, .config = PERF_COUNT_SW_CPU_CLOCK,
                                       .sample_period = period, .disabled = 1, .exclude_kernel = 1, .exclude_hv = 1};
  long file = system_call(SYS_perf_event_open, (long)&attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC), result = file;
  if (file >= 0) {
    result = system_call(SYS_mmap, 0, PAGE, PROT_READ, MAP_SHARED, file);
    system_call(SYS_fcntl, file, F_SETOWN_EX, (long)&(struct f_owner_ex){F_OWNER_TID, thread_id()}, 0, 0);
    system_call(SYS_fcntl, file, F_SETSIG, SAMPLE_SIGNAL, 0, 0);
    system_call(SYS_fcntl, file, F_SETFL, O_ASYNC, 0, 0);
    thread->event = result < 0 ? 0 : result;
    system_call(SYS_ioctl, file, PERF_EVENT_IOC_ENABLE, 0, 0, 0);
    system_call(SYS_close, file, 0, 0, 0, 0);
  }
  if (result < 0) {
    recording->event_error = -result;
    recording->threads_without_event++;
  }
}

static int64_t read_clock(int clock) {
  struct timespec time = {0};
  system_call(SYS_clock_gettime, clock, (long)&time, 0, 0, 0);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static struct clocks read_clocks(void) {
  return (struct clocks){read_clock(CLOCK_THREAD_CPUTIME_ID), read_clock(ALL_TICKS), read_clock(USER_TICKS)};
}

static void account(struct thread *thread, const ucontext_t *context, bool in_kernel, int64_t time) {
  int64_t *unsampled = &thread->unsampled[in_kernel];
  if ((*unsampled += time) >= (int64_t)recording->period) {
    record_stack(&thread->tracer, context, in_kernel, *unsampled);
    *unsampled = 0;
  }
}

// on_tick divides the time since the last one as the ticks fell. A thread's first
// counts as a whole tick, which makes up for the time after its last.
static void on_tick(struct thread *thread, const ucontext_t *context) {
  struct clocks earlier = thread->clocks, now = thread->clocks = read_clocks();
  int64_t ticks = now.all_ticks - earlier.all_ticks, time = thread->has_ticked ? now.exact - earlier.exact : ticks;
  int64_t user_time = ticks > 0 ? time * (double)(now.user_ticks - earlier.user_ticks) / ticks : time;
  thread->has_ticked = true;
  account(thread, context, true, time - user_time);
  if (!thread->event)
    account(thread, context, false, user_time);
}

static void on_event(struct thread *thread, const ucontext_t *context) {
  // The first period was a random part of one, so that short threads get their share of the samples.
  if (!thread->is_in_step) {
    thread->is_in_step = true;
    close_event(thread);
    open_event(thread, recording->period);
  }
  record_stack(&thread->tracer, context, false, recording->period);
}

static void on_signal(int number, siginfo_t *information, void *context) {
  bool is_tick = information->si_code == SI_TIMER && information->si_value.sival_ptr == recording;
  if (is_tick || information->si_code == POLL_IN) {
    if (this_thread)
      (is_tick ? on_tick : on_event)(this_thread, context);
  } else if (programs_action.sa_handler != SIG_DFL && programs_action.sa_handler != SIG_IGN) {
    programs_action.sa_sigaction(number, information, context);
  }
}

static void mask_signal(int how) { system_call(SYS_rt_sigprocmask, how, (long)&(uint64_t){1 << (SAMPLE_SIGNAL - 1)}, 0, 8, 0); }

// take_counters leaves a thread with its creator's if none are free. A set keeps its counts from one thread to the next.
static void take_counters(struct thread *thread) {
  thread->counters = NULL;
  for (int i = 0; i < COUNTER_SETS && !thread->counters; i++)
    if (!atomic_exchange(&recording->counters[i].is_taken, 1))
      system_call(SYS_arch_prctl, ARCH_SET_GS, (long)(thread->counters = &recording->counters[i]), 0, 0, 0);
}

// start_sources is also for the child of a fork, which inherits neither of them.
static void start_sources(void) {
  struct thread *thread = this_thread;
  if (!thread)
    return;
  uint64_t phase = scramble(++recording->threads) >> 48;
  thread->event = 0, thread->is_in_step = thread->has_ticked = false, thread->timer = -1;
  if (!recording->period) {
    take_counters(thread);
    return;
  }
  mask_signal(SIG_BLOCK);
  open_event(thread, 1 + (recording->period * phase >> 16));
  thread->clocks = read_clocks();
  struct sigevent target = {.sigev_value.sival_ptr = recording, .sigev_signo = SAMPLE_SIGNAL, .sigev_notify = SIGEV_THREAD_ID};
  target._sigev_un._tid = thread_id();
  const struct itimerspec every_tick = {{0, 100000}, {0, 100000}};
  system_call(SYS_timer_create, ALL_TICKS, (long)&target, (long)&thread->timer, 0, 0);
  system_call(SYS_timer_settime, thread->timer, 0, (long)&every_tick, 0, 0);
  mask_signal(SIG_UNBLOCK);
}

static void start_thread(void) {
  long memory = system_call(SYS_mmap, 0, sizeof(struct thread), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (memory < 0)
    return;
  this_thread = (struct thread *)memory;
  pthread_setspecific(thread_key, this_thread);
  // The thread's own stack may have no room to spare.
  system_call(SYS_sigaltstack, (long)&(stack_t){this_thread->handler_stack, 0, HANDLER_STACK_SIZE}, 0, 0, 0, 0);
  start_sources();
}

static void end_thread(void *state) {
  struct thread *thread = state;
  mask_signal(SIG_BLOCK);
  this_thread = NULL;
  close_event(thread);
  if (thread->counters)
    thread->counters->is_taken = 0;
  system_call(SYS_timer_delete, thread->timer, 0, 0, 0, 0);
  system_call(SYS_sigaltstack, (long)&(stack_t){.ss_flags = SS_DISABLE}, 0, 0, 0, 0);
  system_call(SYS_munmap, (long)thread, sizeof *thread, 0, 0, 0);
}

// restore_environment hides the sampler, which is the last of the preloaded libraries, from the program and its children.
static void restore_environment(void) {
  unsetenv("WHET_RECORDING");
  char *separator = strrchr(getenv("LD_PRELOAD"), ' ');
  if (separator)
    *separator = 0;
  else
    unsetenv("LD_PRELOAD");
}

__attribute__((constructor)) static void start_sampler(void) {
  const char *path = getenv("WHET_RECORDING");
  long file = path ? system_call(SYS_open, (long)path, O_RDWR, 0, 0, 0) : -1;
  if (file < 0)
    return;
  long memory = system_call(SYS_mmap, 0, sizeof *recording, PROT_READ | PROT_WRITE, MAP_SHARED, file);
  system_call(SYS_close, file, 0, 0, 0, 0);
  restore_environment();
  if (memory < 0)
    return;
  recording = (struct recording *)memory;
  recording->module_count = 2;
  recording->node_count = 1;
  find_child(0, LOST_CALLERS, MAX_NODES);
  // With every signal blocked, no handler of the program's can jump out of this one.
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  NEXT(sigaction)(SAMPLE_SIGNAL, &action, &programs_action);
  // The program may first call these in a signal handler, where dlsym is not safe.
  sigprocmask(SIG_BLOCK, NULL, NULL);
  pthread_sigmask(SIG_BLOCK, NULL, NULL);
  sigaction(0, NULL, NULL);
  signal(0, SIG_DFL);
  errno = 0;
  pthread_key_create(&thread_key, end_thread);
  pthread_atfork(NULL, NULL, start_sources);
  start_thread();
}

// The rest stands in for functions of the C library.

struct start {
  void *(*function)(void *), *argument;
};

// whet leaves this frame and its callers out of a stack.
static void *whet_thread_start(void *allocated) {
  struct start start = *(struct start *)allocated;
  free(allocated);
  if (recording)
    start_thread();
  void *volatile result = start.function(start.argument);
  return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
  struct start *start = malloc(sizeof *start);
  if (!start)
    return EAGAIN;
  *start = (struct start){function, argument};
  int error = NEXT(pthread_create)(thread, attributes, whet_thread_start, start);
  if (error)
    free(start);
  return error;
}

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
  return pthread_create(thread, NULL, (void *(*)(void *))(void (*)(void))function, argument) ? thrd_error : thrd_success;
}

static const sigset_t *without_sample_signal(const sigset_t *signals, sigset_t *copy) {
  if (!signals)
    return NULL;
  *copy = *signals;
  sigdelset(copy, SAMPLE_SIGNAL);
  return copy;
}

int pthread_sigmask(int how, const sigset_t *signals, sigset_t *earlier) {
  return NEXT(pthread_sigmask)(how, without_sample_signal(signals, &(sigset_t){0}), earlier);
}

int sigprocmask(int how, const sigset_t *signals, sigset_t *earlier) {
  return NEXT(sigprocmask)(how, without_sample_signal(signals, &(sigset_t){0}), earlier);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *earlier) {
  if (number != SAMPLE_SIGNAL || !recording)
    return NEXT(sigaction)(number, action, earlier);
  struct sigaction replaced = programs_action;
  if (action)
    programs_action = *action;
  if (earlier)
    *earlier = replaced;
  return 0;
}

sighandler_t signal(int number, sighandler_t handler) {
  if (number != SAMPLE_SIGNAL)
    return NEXT(signal)(number, handler);
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
  sigaction(number, &action, &action);
  return action.sa_handler;
}

int dlclose(void *library) {
  int result = NEXT(dlclose)(library);
  unload_count++;
  return result;
}
