// Runs each generated function as whet and as clang compiled it, on the same
// operands, and prints those whose results differ. Operands lie against
// unmapped pages, so that an access outside them faults.
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, ROOM = 2 * PAGE, OPERANDS = 3, TRIALS = 120 };

// Lanes are integers ('i') or floats ('f') of some bits, in size bytes each.
struct shape { int kind, bits, size, lanes; };
typedef void function(void *a, void *b, void *c, void *out);
struct test { const char *name; function *whet, *clang; struct shape operands[OPERANDS], result; };

#include "tests.h"

static uint64_t state = 1;

static uint64_t next(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}

static void set_bit(unsigned char *p, int bit, int value) {
  p[bit / 8] = (p[bit / 8] & ~(1 << bit % 8)) | value << bit % 8;
}

// Makes noise, or runs of ones and zeros that end at interesting places.
static void fill_integer(unsigned char *p, struct shape s) {
  for (int i = 0; i < s.size; i++) p[i] = next();
  if (next() % 4 == 0) return;
  int ends[] = {0, 1, 2, 3, s.bits / 2, s.bits - 1, s.bits - 1, 64 % s.bits, next() % s.bits, next() % s.bits};
  int edge = ends[next() % 10] % s.bits, above = next() % 2, below = next() % 3;
  for (int bit = 0; bit < s.bits; bit++)
    if (bit > edge) set_bit(p, bit, above);
    else if (bit < edge && below < 2) set_bit(p, bit, below);
}

static void fill_float(unsigned char *p, struct shape s) {
  static const double edges[] = {0, 0, 1, 0.5, 1.5, 2.5, 0.49999999999999994, 0.49999997, 255, 65504, 0x1p31, 0x1p32,
      0x1p52 + 1, 0x1p23 + 1, 0x1p63, 0x1p64, 0x1p127, 1e-40, 1e-310, 1e300, INFINITY, NAN};
  __float128 x = edges[next() % (sizeof edges / sizeof *edges)];
  if (next() % 2) {
    int ranges[] = {4, 10, 34, 66, 260};
    x = (__float128)(next() << 32 | next()) / (next() << 31 | 1ull << 63) * (1ull << next() % 4);
    for (int i = next() % ranges[next() % 5]; i > 0; i--) x *= 2;
  }
  if (next() % 2) x = -x;
  _Float16 half = (float)x;
  float single = x;
  double twice = x;
  long double extended = x;
  void *forms[] = {[2] = &half, [4] = &single, [8] = &twice, [10] = &extended, [16] = &x};
  memcpy(p, forms[s.size], s.size);
}

static int is_nan(const unsigned char *p, int size) {
  union { _Float16 half; float single; double twice; long double extended; __float128 quad; } u;
  memcpy(&u, p, size);
  return size == 2 ? u.half != u.half : size == 4 ? u.single != u.single : size == 8 ? u.twice != u.twice
       : size == 10 ? u.extended != u.extended : u.quad != u.quad;
}

static int same(const unsigned char *p, const unsigned char *q, struct shape s) {
  for (int i = 0; i < s.lanes; i++, p += s.size, q += s.size)
    if (memcmp(p, q, s.size) && !(s.kind == 'f' && is_nan(p, s.size) && is_nan(q, s.size))) return 0;
  return 1;
}

static void show(const char *label, const unsigned char *p, struct shape s) {
  printf("  %s:", label);
  for (int i = 0; i < s.lanes; i++, p += s.size) {
    printf(" ");
    for (int n = s.size - 1; n >= 0; n--) printf("%02x", p[n]);
  }
  printf("\n");
}

static unsigned char *rooms[OPERANDS + 2];

static unsigned char *place(int room, struct shape s, int trial) {
  return rooms[room] + (trial % 2 ? ROOM - s.size * s.lanes : 0);
}

static int agrees(const struct test *t, int trial) {
  unsigned char *in[OPERANDS], *got = place(OPERANDS, t->result, trial), *want = place(OPERANDS + 1, t->result, trial);
  for (int n = 0; n < OPERANDS; n++) {
    struct shape s = t->operands[n];
    in[n] = place(n, s, trial);
    for (int i = 0; i < s.lanes; i++) {
      unsigned char *lane = in[n] + i * s.size;
      (s.kind == 'f' ? fill_float : fill_integer)(lane, s);
      if (n > 0 && next() % 8 == 0 && !memcmp(&s, t->operands, sizeof s)) memcpy(lane, in[0] + i * s.size, s.size);
    }
  }
  memset(got, 0x5a, t->result.size * t->result.lanes);
  memset(want, 0x5a, t->result.size * t->result.lanes);
  t->whet(in[0], in[1], in[2], got);
  // LLVM may read past an operand within an aligned block, so it gets copies.
  static unsigned char copies[OPERANDS][ROOM];
  for (int n = 0; n < OPERANDS; n++) memcpy(copies[n], in[n], t->operands[n].size * t->operands[n].lanes);
  t->clang(copies[0], copies[1], copies[2], want);
  if (same(got, want, t->result)) return 1;
  printf("%s differs\n", t->name);
  for (int n = 0; n < OPERANDS; n++) show("operand", in[n], t->operands[n]);
  show("got", got, t->result);
  show("want", want, t->result);
  return 0;
}

static sigjmp_buf recovery;

static void recover(int signal) { siglongjmp(recovery, signal); }

int main(void) {
  for (int i = 0; i < OPERANDS + 2; i++) {
    rooms[i] = (unsigned char *)mmap(0, ROOM + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    mprotect(rooms[i], ROOM, PROT_READ | PROT_WRITE);
  }
  signal(SIGSEGV, recover);
  signal(SIGILL, recover);
  signal(SIGFPE, recover);
  static const struct test *t;
  for (t = tests; t->name; t++) {
    int signal = sigsetjmp(recovery, 1);
    if (signal) {
      printf("%s got signal %d\n", t->name, signal);
      continue;
    }
    for (int trial = 0; trial < TRIALS && agrees(t, trial); trial++) {}
  }
  printf("ran %d\n", (int)(t - tests));
}
