// What the sampler's files share. Nearly all of it runs in a signal handler, so it
// takes no lock, allocates nothing and makes its own system calls.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

// The recording is a file that whet reads once the program has ended, however it ended.
// recording.go repeats its layout.
enum { MAX_MODULES = 256, MAX_NODES = 1 << 19, PATH_SIZE = 1024, COUNTER_SETS = 256, COUNTERS = 32 };

// A place is a module's number above an address as that module's file gives it. In module 0 are these.
enum { UNKNOWN_CODE = 1, IN_KERNEL, LOST_CALLERS, MODULE_SHIFT = 48 };

// A node of the call tree. Those with one parent form a digital search tree.
struct node {
  uint64_t place;
  _Atomic uint64_t nanoseconds, samples;
  uint32_t parent;
  _Atomic uint32_t children, siblings[2];
};

struct recording {
  // With a period of 0 nothing is sampled. Each thread gets a set of counters at %gs instead, for code that whet has added.
  uint64_t period;
  _Atomic uint32_t threads, threads_without_event, event_error, module_count, node_count, padding;
  struct counters {
    uint64_t counts[COUNTERS];
    _Atomic uint64_t is_taken, padding[7];
  } counters[COUNTER_SETS];
  char modules[MAX_MODULES][PATH_SIZE];
  struct node nodes[MAX_NODES];
};

static struct recording *recording;

// DWARF's numbers for registers.
enum { RBX = 3, RBP = 6, RSP = 7, RIP = 16, REGISTER_COUNT };

// How to find a value of the caller's.
struct location {
  enum __attribute__((packed)) { UNCHANGED, UNDEFINED, NEAR_FRAME, NEAR_REGISTER, IN_REGISTER } kind;
  uint8_t base;
  int32_t offset;
};

// A rule takes the registers at one instruction to the caller's. Only those that frames are found by are followed.
struct rule {
  uintptr_t address;
  uint64_t place;
  const uint8_t *frame_expression;
  struct location frame, rbx, rbp, rip;
  bool is_signal_frame;
};

// A walk up a stack.
struct walk {
  uintptr_t registers[REGISTER_COUNT], readable_page;
  // was_interrupted says that RIP is an instruction about to run, not a return address.
  bool was_interrupted;
};

enum { EXACT_DEPTH = 128, MAX_DEPTH = 512, CACHED_RULES = 1024, SEEN_CALLS = 2 * MAX_DEPTH };

// A thread's means of recording its stack.
struct tracer {
  struct rule rules[CACHED_RULES];
  uint64_t places[MAX_DEPTH], seen_calls[SEEN_CALLS];
  // The outer part of the latest deep stack serves for some more samples.
  uint32_t outer_node, outer_uses;
  unsigned unload_count;
};

// unload_count counts the calls of dlclose, after which an address may mean other code.
static _Atomic unsigned unload_count;

static bool read_word(struct walk *walk, uintptr_t address, uintptr_t *word);
static bool evaluate(const uint8_t *expression, struct walk *walk, uintptr_t *value);
static void read_rule(const uint8_t *table, uintptr_t address, struct rule *rule);
static const uint8_t *find_module(uintptr_t address, uint64_t *place);
static void record_stack(struct tracer *tracer, const ucontext_t *context, bool in_kernel, uint64_t nanoseconds);

// system_call leaves errno alone, and is not misled by a program that has its own `read` or `close`.
static inline long system_call(long number, long a, long b, long c, long d, long e) {
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
  return number;
}

static inline uint64_t scramble(uint64_t value) { return (value ^ value >> 29) * 0x9e3779b97f4a7c15; }
