// What the generated loop nests are written in. The driver has its own NEST and AT.
#include <stdint.h>

#define SIGNATURE(name, qualifier, A, B, C, X) \
  uint64_t name(A *qualifier a, B *qualifier b, C *qualifier c, int n, int m, X x)

#ifndef NEST
#define NEST(number, ...) SIGNATURE(nest##number, __VA_ARGS__)
#define AT(array, index) array[index]
#endif

// These are functions, so that each argument is spelled and evaluated once.
#define OVERLOADED static inline __attribute__((overloadable, always_inline))
#define CHOICES(T) \
  OVERLOADED T MIN(T x, T y) { return x < y ? x : y; } \
  OVERLOADED T MAX(T x, T y) { return x > y ? x : y; } \
  OVERLOADED T SAFE_DIVIDE(T x, T y) { return y > 0 ? x / y : x; } \
  OVERLOADED int32_t TRUNCATE(T x) { return x > -1000000 && x < 1000000 ? (int32_t)x : 0; }
CHOICES(int32_t) CHOICES(uint32_t) CHOICES(int64_t) CHOICES(uint64_t) CHOICES(float) CHOICES(double)
#define ABS(x) __builtin_elementwise_abs(x)
#define FLOOR(x) __builtin_elementwise_floor(x)
#define SQRT(x) __builtin_elementwise_sqrt(x)

// Which NaN an operation gives is not defined.
static inline uint64_t float_bits(double x) {
  union { double real; uint64_t bits; } u = {x};
  return x == x ? u.bits : 1;
}
static inline uint64_t integer_bits(uint64_t x) { return x; }
#define BITS(x) _Generic(x, float: float_bits, double: float_bits, default: integer_bits)(x)

// A call that has no vector form.
static __attribute__((noinline)) double mend(double x) { return x == x ? x + 7 : 3; }
