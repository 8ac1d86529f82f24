// What the generated callers and callees are written in. Each call prints one
// line, a hash of the arguments that arrived and of the result that came back.
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

typedef float floats8 __attribute__((vector_size(8)));
typedef short shorts8 __attribute__((vector_size(8)));
typedef float floats16 __attribute__((vector_size(16)));
typedef char bytes16 __attribute__((vector_size(16)));
typedef double doubles16 __attribute__((vector_size(16)));
typedef long longs32 __attribute__((vector_size(32)));
typedef float floats32 __attribute__((vector_size(32)));

extern uint64_t hash;
static __attribute__((noinline)) void see(uint64_t x) { hash = (hash ^ hash >> 31 ^ x) * 0x9e3779b97f4a7c15 + 1; }

#define EACH_LANE(x) for (int lane = 0; lane < sizeof x / sizeof x[0]; lane++)
#define SET_INTEGER(x, bits) x = (__typeof__(x))(bits##ul >> 1 & 1 ? bits##ul : bits##ul & 1)
#define SET_BITFIELD(x, bits) x = bits
#define SET_WIDE(x, bits) x = (__int128)(int64_t)bits * (int64_t)~bits
#define SET_FLOAT(x, bits) x = (int16_t)(bits) / 4.0
#define SET_COMPLEX(x, bits) SET_FLOAT(__real__ x, bits), SET_FLOAT(__imag__ x, bits >> 16)
#define SET_VECTOR(x, bits) EACH_LANE(x) x[lane] = (int8_t)(bits##ul >> 3 * lane)
#define SEE_INTEGER(x) see((uint64_t)x)
#define SEE_BITFIELD SEE_INTEGER
#define SEE_WIDE(x) see(x), see(x >> 64)
#define SEE_FLOAT(x) see((int64_t)(4 * (double)x))
#define SEE_COMPLEX(x) SEE_FLOAT(__real__ x), SEE_FLOAT(__imag__ x)
#define SEE_VECTOR(x) EACH_LANE(x) SEE_FLOAT(x[lane])

// A call that crashes loses only its own line.
static void run_apart(int number, void (*caller)(void)) {
  if (fork() == 0) {
    alarm(10);
    caller();
    dprintf(1, "callee%d %lx\n", number, hash);
    _exit(0);
  }
  wait(0);
}

#define CALLER(number) \
  static void caller##number(void); \
  __attribute__((constructor)) static void run##number(void) { run_apart(number, caller##number); } \
  static void caller##number(void)

