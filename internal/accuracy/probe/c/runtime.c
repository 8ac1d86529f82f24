// Run-time support for the probes of `whet improve`. layout.go defines the
// constants in capitals and says what a record holds.
//
// Every thread writes to a slab of its own in a file that whet reads afterwards,
// so there are no locks, and a crash loses nothing.

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef union {
  uint64_t bits;
  double real;
} word;

static struct header {
  uint64_t slab_size, is_confirming;
  // A slab is 0 if it was never used, 1 while a thread has it, and 2 afterwards.
  uint8_t states[NUM_SLABS];
} *header;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t slab_key;
static __thread char *slab __attribute__((tls_model("initial-exec")));

// The error of a value in memory or in a call. It holds only while that value is there.
struct shadow {
  word value;
  double error;
};

// What is known of a running sum.
struct tally {
  double last, lost, magnitude, inherited, compensated, carry;
  uint64_t count;
  // For a sum in memory: where it is, and the record of the last code to add to it.
  void *address;
  uint64_t adder;
};

_Static_assert(sizeof(struct tally) == TALLY_SIZE, "probes reserve this much");

enum { TALLY_BITS = 20, PASSING_BITS = 10 };
static struct shadow *shadows;
static struct tally *tallies;
static __thread struct shadow passing[1 << PASSING_BITS] __attribute__((tls_model("initial-exec")));

static void *map(size_t size, int flags, int file) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, file, 0);
  if (memory == MAP_FAILED) {
    perror("whet: cannot map the probes' memory");
    _exit(125);
  }
  return memory;
}

static void release(void *state) { __atomic_store_n((uint8_t *)state, 2, __ATOMIC_RELEASE); }
static void forget_slab(void) { slab = NULL; }

static void start(void) {
  const char *path = getenv(PATH_VARIABLE);
  int file = open(path ? path : "", O_RDWR | O_CLOEXEC);
  header = map(lseek(file, 0, SEEK_END), MAP_SHARED, file);
  close(file);
  if (header->is_confirming) {
    shadows = map(sizeof *shadows << (SHADOW_BITS + 1), MAP_PRIVATE | MAP_ANONYMOUS, -1);
    tallies = map(sizeof *tallies << TALLY_BITS, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  }
  pthread_key_create(&slab_key, release);
  pthread_atfork(NULL, NULL, forget_slab);
}

__attribute__((constructor(101))) static void start_once(void) { pthread_once(&once, start); }

// With more threads than slabs, the last slab is shared and its counts are rough.
static char *claim(void) {
  start_once();
  int i = 0;
  while (i < NUM_SLABS - 1 && __atomic_exchange_n(&header->states[i], 1, __ATOMIC_ACQUIRE) == 1) i++;
  header->states[i] = 1;
  pthread_setspecific(slab_key, &header->states[i]);
  return slab = (char *)header + HEADER_SIZE + i * header->slab_size;
}

static inline word *record_at(uint64_t offset) { return (word *)((slab ? slab : claim()) + offset); }

void *whet_probe_slab(void) { return record_at(0); }

// Each slot keeps the inputs with the highest key, so the order of arrival does not matter.
static inline void offer(word *record, int slot, uint64_t key, int inputs, int width, const word *values) {
  word *keys = record + NUM_BUCKETS, *samples = keys + NUM_BUCKETS + 2 * inputs;
  if (key > keys[slot].bits) {
    memcpy(samples + slot * width, values, width * sizeof *values);
    keys[slot].bits = key;
  }
}

void whet_probe_keep(uint64_t offset, uint64_t bucket, uint64_t hash, int inputs, int width, const word *values) {
  word *record = record_at(offset);
  offer(record, bucket, hash << CHOICE_BITS | 1, inputs, width, values);
  for (int i = 0; i < inputs; i++) {
    uint64_t binade = values[i].bits << 1 & BINADE_MASK;
    offer(record, NUM_BUCKETS + 2 * i, binade | hash >> 11, inputs, width, values);
    offer(record, NUM_BUCKETS + 2 * i + 1, -binade | hash >> 11, inputs, width, values);
  }
}

void whet_probe_observe(uint64_t offset, uint64_t bucket, uint64_t hash, int inputs, int width, const word *values) {
  record_at(offset)[bucket].bits++;
  whet_probe_keep(offset, bucket, hash, inputs, width, values);
}

static inline int exponent(double x) { return (word){.real = x}.bits >> 52 & 0x7ff; }

// A term that is far smaller than its sum, and of the same sign, is a sign of a long accumulation.
void whet_probe_vote(uint64_t offset, double before, double term, uint64_t weight) {
  int gap = exponent(before) - exponent(term);
  if (term != 0 && isfinite(before + term))
    record_at(offset)[SUM_VOTES + (gap < 0 || (before < 0) != (term < 0) ? 0 : gap < NUM_GAPS ? gap : NUM_GAPS - 1)].bits += weight;
}

void whet_probe_count(uint64_t offset, double before, double term, uint64_t weight) {
  if (++record_at(offset)[SUM_ADDITIONS].bits % VOTE_PERIOD == 0) whet_probe_vote(offset, before, term, weight);
}

static inline double rounded(double x, int digits) { return digits < 53 ? (float)x : x; }

// The error of a sum is measured in units of the last place of its terms' total magnitude, so cancellation counts for nothing.
static void check(word *record, const struct tally *sum, int digits) {
  double unit = (word){.bits = (uint64_t)exponent(sum->magnitude) << 52}.real / (1ull << (digits - 1)), error = fabs(sum->lost) / unit;
  if (!(error < INFINITY)) return;
  double left = fabs(sum->last - sum->compensated + sum->lost + sum->inherited) / unit;
  word *point = record + SUM_POINTS + 2 * (63 - __builtin_clzll(sum->count));
  if (error > point[0].real) point[0].real = error;
  if (left > point[1].real) point[1].real = left;
  if (error > record[SUM_ERROR].real) {
    record[SUM_ERROR].real = error;
    record[SUM_LEFT].real = left;
    record[SUM_COMPUTED].real = sum->last;
    record[SUM_TRUTH].real = sum->last + (sum->lost + sum->inherited);
    record[SUM_LENGTH].bits = sum->count;
  }
}

void whet_probe_look(uint64_t offset, int digits, double last, double lost, double magnitude, uint64_t count) {
  word *record = record_at(offset);
  record[SUM_ADDITIONS].bits += WATCH_PERIOD;
  struct tally sum = {.last = last, .lost = lost, .magnitude = magnitude > fabs(last) ? magnitude : fabs(last), .count = count};
  if (isfinite(last)) check(record, &sum, digits);
}

// A sum starts afresh whenever its variable does not hold what the last addition left there.
void whet_probe_add(uint64_t offset, struct tally *sum, int digits, double before, double term, double result, double term_error) {
  word *record = record_at(offset);
  record[SUM_ADDITIONS].bits++;
  if (before != sum->last) *sum = (struct tally){.magnitude = fabs(before), .compensated = before, .address = sum->address, .adder = offset};
  double total = before + term, part = total - before;
  sum->lost += (before - (total - part)) + (term - part) + (total - result);
  sum->magnitude += fabs(term);
  sum->last = result;
  if (tallies) {
    double addend = rounded(term - sum->carry, digits), next = rounded(sum->compensated + addend, digits);
    sum->carry = rounded(rounded(next - sum->compensated, digits) - addend, digits);
    sum->compensated = next;
    sum->inherited += isfinite(term_error) ? term_error : 0;
  }
  // The longer a sum is, the less often it is looked at.
  if (++sum->count >= 16 && (sum->count & ((~0ull >> __builtin_clzll(sum->count) >> 7) | 15)) == 0 && isfinite(sum->magnitude))
    check(record, sum, digits);
}

// Of the totals that are out of range, the furthest is kept.
void whet_probe_escape(uint64_t offset, double computed, double logarithm) {
  word *record = record_at(offset);
  if (!isfinite(logarithm)) return;
  record[SUM_ADDITIONS].bits++;
  if (fabs(logarithm) > record[SUM_ERROR].real) {
    record[SUM_ERROR].real = fabs(logarithm);
    record[SUM_COMPUTED].real = computed;
    record[SUM_TRUTH].real = logarithm;
  }
}

void whet_probe_enter(uint64_t offset) { record_at(offset)[SUM_CALLS].bits++; }

void whet_probe_add_at(uint64_t offset, void *address, int digits, double before, double term, double result, double term_error) {
  struct tally *sum = &tallies[(uintptr_t)address / (digits < 53 ? 4 : 8) & ((1 << TALLY_BITS) - 1)];
  if (sum->address != address) sum->address = address, sum->last = NAN;
  word *record = record_at(offset);
  if (before == sum->last && sum->adder != offset) record[SUM_PARTNER].bits = sum->adder + 1;
  record[SUM_MOVES].bits += record[SUM_ADDRESS].bits != (uintptr_t)address;
  record[SUM_ADDRESS].bits = (uintptr_t)address;
  sum->adder = offset;
  whet_probe_add(offset, sum, digits, before, term, result, term_error);
}

static inline double error_in(const struct shadow *shadow, double value) {
  return shadow->value.bits == (word){.real = value}.bits ? shadow->error : 0;
}

static inline struct shadow *shadow_of(const char *address, int size) {
  uintptr_t index = (uintptr_t)address >> (size == 8 ? 3 : 2);
  return &shadows[(index & ((1 << SHADOW_BITS) - 1)) | (uintptr_t)(size == 8) << SHADOW_BITS];
}

void *whet_probe_shadows(void) { return shadows; }

double whet_probe_load(const char *address, int size, double value) { return error_in(shadow_of(address, size), value); }

// Exact data leaves its shadow's pages untouched.
void whet_probe_store(char *address, int size, double value, double error) {
  struct shadow *shadow = shadow_of(address, size);
  if (error != 0 || shadow->error != 0) *shadow = (struct shadow){{.real = value}, isfinite(error) ? error : 0};
}

void whet_probe_copy(char *to, const char *from, uint64_t length) {
  for (int size = 4; size <= 8; size += 4)
    for (uint64_t done = 0; done + size <= length; done += size) {
      uint64_t at = to < from ? done : (length / size - 1) * size - done;
      struct shadow source = *shadow_of(from + at, size);
      whet_probe_store(to + at, size, source.value.real, source.error);
    }
}

// Arguments and results are found again by their values, which keeps the lanes of a kernel apart.
static inline struct shadow *passed(int slot, double value) {
  return &passing[(((word){.real = value}.bits * HASH_FACTOR >> (64 - PASSING_BITS)) + slot) & ((1 << PASSING_BITS) - 1)];
}

void whet_probe_send(int slot, double value, double error) { *passed(slot, value) = (struct shadow){{.real = value}, error}; }
double whet_probe_receive(int slot, double value) { return error_in(passed(slot, value), value); }

// The error of a function's result, from the same function in extended precision.
double whet_probe_function(int op, double result, double x, double x_error, double y, double y_error) {
  long double a = (long double)x + x_error, b = (long double)y + y_error;
  switch (op) {
    FUNCTION_CASES
  }
  return 0;
}
