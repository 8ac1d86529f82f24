// What the generated matrix kernels are written in. T is the type of their elements.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

// No row is longer than WIDEST, and no subscript is further from 0.
enum { WIDEST = 288 };

struct kernel {
  double (*run)(void *a, void *b, void *c, void *d, int n, int m, int ld);
  const struct shape { int size, is_float, may_overlap, depth; } *shape;
};
extern const struct kernel kernels[];

#define KERNEL(number, qualifier, depth) \
  static const struct shape shape##number = {sizeof(T), (T)0.5 != 0, !*#qualifier, depth}; \
  T kernel##number(T *qualifier a, T *qualifier b, T *qualifier c, T *qualifier d, int n, int m, int ld); \
  static double run##number(void *a, void *b, void *c, void *d, int n, int m, int ld) { return kernel##number(a, b, c, d, n, m, ld); } \
  __attribute__((noinline)) T kernel##number(T *qualifier a, T *qualifier b, T *qualifier c, T *qualifier d, int n, int m, int ld)
// Rows of c by pointer, in an order that is not that of memory.
#define ROW_TABLE \
  T *table[2 * WIDEST], **rows = table + WIDEST; \
  for (int row = -WIDEST; row < WIDEST; row++) rows[row] = c + (row ^ 1) * ld
#define ENTRY(number) {run##number, &shape##number}

// The order of a series of MIX shows in its result, which seldom overflows.
#define MIX(x, y) ((T)0.5 != 0 ? (T)((x) - (y) * (T)0.0078125) : (T)((x) * 3 + (y)))
#define IS_HIGH(x) ((T)0.5 != 0 ? (x) > (T)0.25 : (x) > (T)0x55555555)
#define ROOT(x) ((T)0.5 != 0 ? (T)sqrt((x) * (x)) : (x))
