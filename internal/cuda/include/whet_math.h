// The mathematical functions that CUDA adds to C's. The fast ones are as exact as the others.

#define WHET_EXTREMES(Result, X, Y)                                          \
  WHET_ANYWHERE Result min(X x, Y y) { return (Result)x < (Result)y ? x : y; } \
  WHET_ANYWHERE Result max(X x, Y y) { return (Result)x > (Result)y ? x : y; }
#define WHET_INTEGER_EXTREMES(T)                    \
  WHET_EXTREMES(T, T, T)                            \
  WHET_EXTREMES(unsigned T, unsigned T, unsigned T) \
  WHET_EXTREMES(unsigned T, T, unsigned T)          \
  WHET_EXTREMES(unsigned T, unsigned T, T)
#define WHET_FLOAT_EXTREMES(Result, X, Y)                                     \
  WHET_ANYWHERE Result min(X x, Y y) { return fmin((Result)x, (Result)y); }   \
  WHET_ANYWHERE Result max(X x, Y y) { return fmax((Result)x, (Result)y); }

WHET_INTEGER_EXTREMES(int)
WHET_INTEGER_EXTREMES(long)
WHET_INTEGER_EXTREMES(long long)
WHET_FLOAT_EXTREMES(float, float, float)
WHET_FLOAT_EXTREMES(double, double, double)
WHET_FLOAT_EXTREMES(double, float, double)
WHET_FLOAT_EXTREMES(double, double, float)
#undef WHET_EXTREMES
#undef WHET_INTEGER_EXTREMES
#undef WHET_FLOAT_EXTREMES

WHET_ANYWHERE unsigned umin(unsigned x, unsigned y) { return min(x, y); }
WHET_ANYWHERE unsigned umax(unsigned x, unsigned y) { return max(x, y); }
WHET_ANYWHERE long long llmin(long long x, long long y) { return min(x, y); }
WHET_ANYWHERE long long llmax(long long x, long long y) { return max(x, y); }
WHET_ANYWHERE unsigned long long ullmin(unsigned long long x, unsigned long long y) { return min(x, y); }
WHET_ANYWHERE unsigned long long ullmax(unsigned long long x, unsigned long long y) { return max(x, y); }

// sin(pi * x) and cos(pi * x). The argument is reduced exactly, to a quarter turn or less.
WHET_DEVICE double whet_half_turns(double x, int quarters) {
  double within = fmod(x, 2.0), nearest = rint(2 * within), angle = (within - nearest / 2) * M_PI;
  int quadrant = (within == within ? (int)nearest : 0) + quarters;
  double value = quadrant & 1 ? cos(angle) : sin(angle);
  return value == 0 ? (quarters ? 0.0 : copysign(0.0, x)) : quadrant & 2 ? -value : value;
}

#define WHET_FUNCTIONS(T, f)                                                                        \
  WHET_DEVICE T rsqrt##f(T x) { return 1 / sqrt(x); }                                               \
  WHET_DEVICE T rcbrt##f(T x) { return 1 / cbrt(x); }                                               \
  WHET_DEVICE T rhypot##f(T x, T y) { return 1 / hypot(x, y); }                                     \
  WHET_DEVICE T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }                          \
  WHET_DEVICE T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }           \
  WHET_DEVICE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                        \
  WHET_DEVICE T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }                \
  WHET_DEVICE T normcdf##f(T x) { return erfc(-x * M_SQRT1_2) / 2; }                                \
  WHET_DEVICE T sinpi##f(T x) { return whet_half_turns(x, 0); }                                     \
  WHET_DEVICE T cospi##f(T x) { return whet_half_turns(x, 1); }                                     \
  WHET_DEVICE void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi##f(x), *cosine = cospi##f(x); }
WHET_FUNCTIONS(float, f)
WHET_FUNCTIONS(double, )
#undef WHET_FUNCTIONS

WHET_DEVICE float rsqrt(float x) { return rsqrtf(x); }
WHET_DEVICE float exp10(float x) { return exp10f(x); }
WHET_DEVICE void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
WHET_DEVICE float fdividef(float x, float y) { return x / y; }

WHET_DEVICE float __cosf(float x) { return cosf(x); }
WHET_DEVICE float __sinf(float x) { return sinf(x); }
WHET_DEVICE float __tanf(float x) { return tanf(x); }
WHET_DEVICE void __sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
WHET_DEVICE float __expf(float x) { return expf(x); }
WHET_DEVICE float __exp10f(float x) { return exp10f(x); }
WHET_DEVICE float __logf(float x) { return logf(x); }
WHET_DEVICE float __log2f(float x) { return log2f(x); }
WHET_DEVICE float __log10f(float x) { return log10f(x); }
WHET_DEVICE float __powf(float x, float y) { return powf(x, y); }
WHET_DEVICE float __fdividef(float x, float y) { return x / y; }
WHET_DEVICE float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
WHET_DEVICE float __frsqrt_rn(float x) { return 1 / sqrt((double)x); }
WHET_DEVICE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
WHET_DEVICE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

// These are never fused, whatever the options.
#define WHET_UNFUSED(T, name, operation) \
  WHET_DEVICE T name(T x, T y) {         \
    _Pragma("clang fp contract(off)");   \
    return x operation y;                \
  }
#define WHET_ARITHMETIC(T, prefix)                           \
  WHET_UNFUSED(T, prefix##add_rn, +)                         \
  WHET_UNFUSED(T, prefix##sub_rn, -)                         \
  WHET_UNFUSED(T, prefix##mul_rn, *)                         \
  WHET_UNFUSED(T, prefix##div_rn, /)                         \
  WHET_DEVICE T prefix##rcp_rn(T x) { return 1 / x; }        \
  WHET_DEVICE T prefix##sqrt_rn(T x) { return sqrt(x); }
WHET_ARITHMETIC(float, __f)
WHET_ARITHMETIC(double, __d)
#undef WHET_UNFUSED
#undef WHET_ARITHMETIC
