// Runs each loop nest with many trip counts and placements, and prints a hash of all that it does.
//
// A second copy of the nest, which notes its indices, runs first. That tells
// how to place the arrays so that the next element lies in a guard page.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Indices lie in [-BEFORE, AFTER). A region has room for that on each side of its middle.
enum { BEFORE = 512, AFTER = 3072, PAGE = 4096, REGION = 32 * PAGE, MARGIN = 64 };

typedef uint64_t Runner(void *a, void *b, void *c, int n, int m, int x);

struct array {
  const char *type;
  long size;
  int is_float;
};

static struct { long low, high; } touched[3];
enum { number_of_a, number_of_b, number_of_c };

static long note(int array, long index) {
  if (index < -BEFORE || index >= AFTER) abort();
  if (index < touched[array].low) touched[array].low = index;
  if (index > touched[array].high) touched[array].high = index;
  return index;
}

static void check(int number, Runner *nest, Runner *probe, int may_overlap, const struct array *arrays);

#define DESCRIBE(T) {#T, sizeof(T), (T)0.5 != 0}
#define RUNNER(name) \
  static uint64_t run_##name(void *a, void *b, void *c, int n, int m, int x) { return name(a, b, c, n, m, x); }
#define NEST(number, qualifier, A, B, C, X) \
  SIGNATURE(nest##number, qualifier, A, B, C, X); \
  static SIGNATURE(probe##number, , A, B, C, X); \
  RUNNER(nest##number) RUNNER(probe##number) \
  __attribute__((constructor)) static void check##number(void) { \
    check(number, run_nest##number, run_probe##number, !*#qualifier, (struct array[]){DESCRIBE(A), DESCRIBE(B), DESCRIBE(C)}); \
  } \
  static SIGNATURE(probe##number, , A, B, C, X)
#define AT(array, index) array[note(number_of_##array, index)]
#include "case.c"

static uint64_t mix(uint64_t hash, uint64_t x) { return (hash ^ hash >> 31 ^ x) * 0x9e3779b97f4a7c15 + 1; }

// Elements are small or of any size, by turns, so that comparisons go both ways.
static void fill(char *window, const struct array *array, uint64_t seed) {
  for (long i = 0; i < BEFORE + AFTER; i++) {
    uint64_t bits = seed = mix(seed, i);
    int64_t value = i / 16 % 2 ? (int64_t)(bits >> 40) % 23 - 5 : (int64_t)(bits ^ bits >> 32);
    double real = bits >> 56 == 0 ? __builtin_nan("") : (int16_t)value / 10.0;
    if (!array->is_float) memcpy(window + i * array->size, &value, array->size);
    else if (array->size == 4) ((float *)window)[i] = real;
    else ((double *)window)[i] = real;
  }
}

static uint64_t digest(uint64_t hash, const char *from, const char *to, const struct array *array) {
  for (; from < to; from += array->size) {
    uint64_t bits = 0;
    if (!array->is_float) memcpy(&bits, from, array->size);
    else bits = float_bits(array->size == 4 ? *(float *)from : *(double *)from);
    hash = mix(hash, bits);
  }
  return hash;
}

static char *region(int number) {
  static char *all;
  if (!all) {
    all = mmap(0, 7 * REGION, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 3; i++)
      if (mprotect(all + (2 * i + 1) * REGION, REGION, PROT_READ | PROT_WRITE)) abort();
  }
  return all + (2 * number + 1) * REGION;
}

enum placement { AT_END, AT_START, OVERLAPPING };

static _Alignas(8) char contents[3][(BEFORE + AFTER) * 8];

// Gives each array its whole window. Arrays of one type share theirs if they overlap.
static void place_in_middle(char **bases, const struct array *arrays, enum placement placement, uint64_t seed) {
  static const int distances[] = {0, 1, -1, 2, -3, 4, -4, 7, -8, 15, 16, -31, 32, -33};
  for (int i = 0; i < 3; i++) {
    bases[i] = region(i) + REGION / 2;
    memcpy(bases[i] - BEFORE * arrays[i].size, contents[i], (BEFORE + AFTER) * arrays[i].size);
    for (int j = 0; j < i && placement == OVERLAPPING; j++)
      if (seed = mix(seed, j), !strcmp(arrays[i].type, arrays[j].type) && seed >> 62)
        bases[i] = bases[j] + distances[(seed >> 32) % 14] * arrays[i].size;
  }
}

static uint64_t run(Runner *nest, Runner *probe, const struct array *arrays, enum placement placement, int n, uint64_t seed) {
  int m = (seed >> 40) % 10, x = (seed >> 50) % 13;
  char *bases[3], *from[3], *to[3];
  for (int i = 0; i < 3; i++) touched[i].low = AFTER, touched[i].high = -BEFORE;
  place_in_middle(bases, arrays, placement, seed);
  probe(bases[0], bases[1], bases[2], n, m, x);
  for (int i = 0; i < 3; i++) memset(region(i), 0, REGION);
  place_in_middle(bases, arrays, placement, seed);
  for (int i = 0; i < 3; i++) {
    if (touched[i].low > touched[i].high) touched[i].low = 0, touched[i].high = -1;
    long size = arrays[i].size, low = touched[i].low * size, length = (touched[i].high + 1) * size - low;
    char *start = placement == OVERLAPPING ? bases[i] + low : placement == AT_START ? region(i) : region(i) + REGION - length;
    if (placement != OVERLAPPING) bases[i] = (char *)memcpy(start, contents[i] + BEFORE * size + low, length) - low;
    from[i] = start - (placement == AT_START ? 0 : MARGIN);
    to[i] = start + length + (placement == AT_END ? 0 : MARGIN);
  }
  uint64_t hash = nest(bases[0], bases[1], bases[2], n, m, x);
  for (int i = 0; i < 3; i++) hash = digest(hash, from[i], to[i], &arrays[i]);
  return hash;
}

static void check(int number, Runner *nest, Runner *probe, int may_overlap, const struct array *arrays) {
  static const int counts[] = {0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 50, 63, 64, 65, 100, 128, 131, 199};
  uint64_t hash = 0;
  for (int i = 0; i < 3; i++) fill(contents[i], &arrays[i], 3 * number + i);
  // If it crashes, the last line names it.
  printf("nest%d", number), fflush(stdout);
  for (int i = 0; i < sizeof counts / sizeof *counts; i++)
    for (int turn = 0; turn < (may_overlap ? 4 : 2); turn++)
      hash = mix(hash, run(nest, probe, arrays, turn < OVERLAPPING ? turn : OVERLAPPING, counts[i], mix(mix(number, i), turn)));
  printf(" %lx\n", hash);
}

int main(void) { return 0; }
