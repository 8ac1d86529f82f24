// CUDA's qualifiers. They mean nothing in a C or C++ file.
#ifndef WHET_HOST_DEFINES_H
#define WHET_HOST_DEFINES_H

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// The host's name for a device variable is the variable itself.
#define __managed__ __attribute__((device))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

// Later releases of clang have it as a keyword. It must stay valid within __attribute__.
#if defined __CUDA__ && __clang_major__ < 15
#define __noinline__
#endif

#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

// These functions leave no frame or line of their own, so reports point at the call.
#ifdef __clang__
#define WHET_INLINE __inline__ __attribute__((always_inline, nodebug))
#else
#define WHET_INLINE __inline__
#endif
#define WHET_DEVICE static __device__ WHET_INLINE
#define WHET_ANYWHERE static __host__ __device__ WHET_INLINE

#endif
