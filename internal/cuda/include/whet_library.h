// The part of the C library that device code has.
#include <stddef.h>

#define WHET_UNARY(name)          \
  __device__ double name(double); \
  __device__ float name##f(float);
#define WHET_BINARY(name)                 \
  __device__ double name(double, double); \
  __device__ float name##f(float, float);
#define WHET_TO_INTEGER(T, name) \
  __device__ T name(double);     \
  __device__ T name##f(float);
#define WHET_WITH(T, name)           \
  __device__ double name(double, T); \
  __device__ float name##f(float, T);

extern "C" {
WHET_UNARY(acos) WHET_UNARY(acosh) WHET_UNARY(asin) WHET_UNARY(asinh) WHET_UNARY(atan) WHET_UNARY(atanh)
WHET_UNARY(cos) WHET_UNARY(cosh) WHET_UNARY(sin) WHET_UNARY(sinh) WHET_UNARY(tan) WHET_UNARY(tanh)
WHET_UNARY(exp) WHET_UNARY(exp10) WHET_UNARY(exp2) WHET_UNARY(expm1) WHET_UNARY(sqrt) WHET_UNARY(cbrt)
WHET_UNARY(log) WHET_UNARY(log10) WHET_UNARY(log1p) WHET_UNARY(log2) WHET_UNARY(logb) WHET_UNARY(fabs)
WHET_UNARY(ceil) WHET_UNARY(floor) WHET_UNARY(nearbyint) WHET_UNARY(rint) WHET_UNARY(round) WHET_UNARY(trunc)
WHET_UNARY(erf) WHET_UNARY(erfc) WHET_UNARY(lgamma) WHET_UNARY(tgamma)
WHET_UNARY(j0) WHET_UNARY(j1) WHET_UNARY(y0) WHET_UNARY(y1)
WHET_BINARY(atan2) WHET_BINARY(copysign) WHET_BINARY(fdim) WHET_BINARY(fmax) WHET_BINARY(fmin)
WHET_BINARY(fmod) WHET_BINARY(hypot) WHET_BINARY(nextafter) WHET_BINARY(pow) WHET_BINARY(remainder)
WHET_TO_INTEGER(int, ilogb) WHET_TO_INTEGER(long, lrint) WHET_TO_INTEGER(long, lround)
WHET_TO_INTEGER(long long, llrint) WHET_TO_INTEGER(long long, llround)
WHET_WITH(int, ldexp) WHET_WITH(int, scalbn) WHET_WITH(long, scalbln) WHET_WITH(int *, frexp)
__device__ double fma(double, double, double);
__device__ float fmaf(float, float, float);
__device__ double jn(int, double);
__device__ float jnf(int, float);
__device__ double yn(int, double);
__device__ float ynf(int, float);
__device__ double modf(double, double *);
__device__ float modff(float, float *);
__device__ double nan(const char *);
__device__ float nanf(const char *);
__device__ double remquo(double, double, int *);
__device__ float remquof(float, float, int *);
__device__ void sincos(double, double *, double *);
__device__ void sincosf(float, float *, float *);

__device__ int printf(const char *, ...);
__device__ void *malloc(size_t) __attribute__((nothrow, malloc));
__device__ void free(void *) __attribute__((nothrow));
__device__ void __assertfail(const char *message, const char *file, unsigned line, const char *function, size_t character_size)
    __attribute__((noreturn));
}

#undef WHET_UNARY
#undef WHET_BINARY
#undef WHET_TO_INTEGER
#undef WHET_WITH

// This is what the C library's assert calls.
static __device__ WHET_INLINE __attribute__((noreturn)) void __assert_fail(const char *message, const char *file, unsigned line,
                                                                           const char *function) {
  __assertfail(message, file, line, function, sizeof(char));
}

WHET_DEVICE int abs(int x) { return x < 0 ? 0u - x : x; }
WHET_DEVICE long abs(long x) { return x < 0 ? 0ul - x : x; }
WHET_DEVICE long long abs(long long x) { return x < 0 ? 0ull - x : x; }
WHET_DEVICE long labs(long x) { return abs(x); }
WHET_DEVICE long long llabs(long long x) { return abs(x); }
WHET_DEVICE void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
WHET_DEVICE void *memset(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
WHET_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
WHET_DEVICE long clock() { return clock64(); }
