// The short vectors, their constructors, and dim3.
#ifndef WHET_VECTOR_TYPES_H
#define WHET_VECTOR_TYPES_H

#include "host_defines.h"

#define WHET_VECTORS(name, T)                                                                     \
  typedef struct name##1 { T x; } name##1;                                                        \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                            \
  typedef struct name##3 { T x, y, z; } name##3;                                                  \
  typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4; \
  WHET_ANYWHERE name##1 make_##name##1(T x) {                                                     \
    name##1 vector = {x};                                                                         \
    return vector;                                                                                \
  }                                                                                               \
  WHET_ANYWHERE name##2 make_##name##2(T x, T y) {                                                \
    name##2 vector = {x, y};                                                                      \
    return vector;                                                                                \
  }                                                                                               \
  WHET_ANYWHERE name##3 make_##name##3(T x, T y, T z) {                                           \
    name##3 vector = {x, y, z};                                                                   \
    return vector;                                                                                \
  }                                                                                               \
  WHET_ANYWHERE name##4 make_##name##4(T x, T y, T z, T w) {                                      \
    name##4 vector = {x, y, z, w};                                                                \
    return vector;                                                                                \
  }

WHET_VECTORS(char, signed char)
WHET_VECTORS(uchar, unsigned char)
WHET_VECTORS(short, short)
WHET_VECTORS(ushort, unsigned short)
WHET_VECTORS(int, int)
WHET_VECTORS(uint, unsigned)
WHET_VECTORS(long, long)
WHET_VECTORS(ulong, unsigned long)
WHET_VECTORS(longlong, long long)
WHET_VECTORS(ulonglong, unsigned long long)
WHET_VECTORS(float, float)
WHET_VECTORS(double, double)
#undef WHET_VECTORS

#if defined __cplusplus && __cplusplus >= 201103L
#define WHET_CONSTEXPR constexpr
#else
#define WHET_CONSTEXPR
#endif

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  __host__ __device__ WHET_CONSTEXPR dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
  __host__ __device__ WHET_CONSTEXPR dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  __host__ __device__ operator uint3() const { return make_uint3(x, y, z); }
#endif
} dim3;

#endif
