// Runs each matrix kernel at several sizes, with rows and arrays that do and do not overlap, and prints a hash of its memory.
#include <stdio.h>
#include <string.h>

#include "matrices.h"

// An array has room for subscripts on either side of its first element.
enum { HALF = WIDEST * (WIDEST + 4), ROOM = 2 * HALF };

static union { uint64_t wide[4 * ROOM]; uint32_t narrow[4 * ROOM]; double doubles[4 * ROOM]; float floats[4 * ROOM]; } memory;

static uint64_t mix(uint64_t hash, uint64_t x) { return (hash ^ hash >> 31 ^ x) * 0x9e3779b97f4a7c15 + 1; }

static void fill(const struct shape *shape, long i) {
  uint64_t bits = mix(mix(i, 1), 2);
  double real = (int16_t)(bits >> 40) / 33333.0;
  if (shape->size == 8 && shape->is_float) memory.doubles[i] = real;
  else if (shape->is_float) memory.floats[i] = real;
  else if (shape->size == 8) memory.wide[i] = bits;
  else memory.narrow[i] = bits >> 32;
}

// Which NaN an operation gives is not defined.
static uint64_t real_bits(double x) {
  uint64_t bits = 1;
  if (x == x) memcpy(&bits, &x, sizeof x);
  return bits;
}

static uint64_t bits_at(const struct shape *shape, long i) {
  if (shape->is_float) return real_bits(shape->size == 8 ? memory.doubles[i] : memory.floats[i]);
  return shape->size == 8 ? memory.wide[i] : memory.narrow[i];
}

// A shift other than 0 moves one of the other arrays that far from the first.
static uint64_t run(const struct kernel *k, int n, int m, int ld, int moved, int shift) {
  long longest = (n > m ? n : m) + 6, reach = (longest < 40 ? 40 : longest) * WIDEST, starts[4];
  for (int array = 0; array < 4; array++) {
    starts[array] = array * ROOM + HALF;
    for (long i = starts[array] - reach; i < starts[array] + reach; i++) fill(k->shape, i);
  }
  if (shift && k->shape->may_overlap) starts[moved] = starts[0] + shift;
  char *base = (char *)&memory;
  long size = k->shape->size;
  uint64_t hash = real_bits(k->run(base + starts[0] * size, base + starts[1] * size, base + starts[2] * size, base + starts[3] * size, n, m, ld));
  for (int array = 0; array < 4; array++)
    for (long i = -reach; i < reach; i++) hash = mix(hash, bits_at(k->shape, array * ROOM + HALF + i));
  return hash;
}

int main(void) {
  // The columns are n, m, ld, which array overlaps the first, and by how much.
  static const int runs[][5] = {
      {0, 9, 40}, {9, 0, 40}, {1, 1, 40}, {3, 12, 40}, {8, 9, 48}, {17, 16, 48}, {37, 21, 48}, {34, 39, 34}, {20, 19, 7}, {18, 21, -44},
      {21, 18, 48, 1, 1}, {19, 23, 48, 2, -49}, {22, 17, 48, 3, 16 * 48 + 5}, {71, 67, 80}, {135, 10, 144}, {262, 275, 284}};
  for (const struct kernel *k = kernels; k->run; k++) {
    // If it crashes, the last line names it.
    printf("kernel%d", (int)(k - kernels)), fflush(stdout);
    for (size_t i = 0; i < sizeof runs / sizeof *runs - (k->shape->depth > 2); i++)
      printf(" %x", (unsigned)(run(k, runs[i][0], runs[i][1], runs[i][2], runs[i][3], runs[i][4]) >> 48));
    printf("\n");
  }
  return 0;
}
