// Constructs that make clang write rare IR. It is read, not run.

typedef float floats __attribute__((vector_size(32)));
struct bits { unsigned a : 3, b : 21; long c : 40; };
struct large { long words[5]; };

_Thread_local int per_thread[4];
_Atomic float shared_float;
_Atomic long shared_long;
int annotated __attribute__((annotate("note"), used));
extern int renamed __asm__("other name");
extern int also_annotated __attribute__((alias("annotated")));
int _setjmp(void *);
void use(void *);

__attribute__((constructor(200))) static void start(void) { per_thread[2] = renamed; }

long atomics(long x) {
  shared_float += 1;
  __c11_atomic_compare_exchange_weak(&shared_long, &x, 2, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return __sync_fetch_and_nand(&x, 3);
}

double variadic(int n, ...) {
  __builtin_va_list list, copy;
  __builtin_va_start(list, n);
  __builtin_va_copy(copy, list);
  double sum = __builtin_va_arg(copy, long double) + __builtin_va_arg(list, struct large).words[n];
  __builtin_va_end(list);
  return sum;
}

int frames(int n, struct bits b) {
  static void *labels[] = {&&first, &&second};
  int local __attribute__((annotate("local"))) = n;
  { char text[n]; use(text); }
  use(__builtin_alloca(n));
  use(__builtin_frame_address(0));
  use(__builtin_return_address(0));
  use(__builtin_assume_aligned(&local, 4));
  use(__builtin_align_down((char *)&b + n, 16));
  __builtin_prefetch(&n, 1, 2);
  if (__builtin_expect(_setjmp(&n), 0)) __builtin_trap();
  __asm__ volatile("" : "+m"(n), "+r"(local) : : "memory");
  goto *labels[n];
first:
  return __builtin_constant_p(n) + __builtin_object_size(&b, 0);
second:
  return b.b + b.c + __builtin_readcyclecounter();
}

__int128 integers(__int128 x, unsigned y, long z) {
  switch (x) { case 1: return 2; case (__int128)1 << 70: return 3; }
  return __builtin_mul_overflow(y, z, &y) + __builtin_clz(y) + __builtin_popcountl(z) + __builtin_bswap32(y) +
         __builtin_rotateleft32(y, z) + __builtin_bitreverse8(y) + __builtin_clrsb(y) + ((z > y) - (z < y));
}

_Complex double reals(double x, float y, long double z, __float128 q, _Complex double c, int n) {
  return c * c + __builtin_fpclassify(0, 1, 2, 3, 4, z) + __builtin_isnormal(y) + __builtin_isinf_sign(x) +
         __builtin_powi(x, n) + __builtin_lround(x) + __builtin_lrintf(y) + __builtin_frexp(x, &n) +
         __builtin_ldexpl(z, n) + __builtin_modf(x, &x) + __builtin_sin(x) * __builtin_cos(x) + __builtin_fmod(x, y) +
         __builtin_nearbyint(x) + __builtin_fmaxf(y, 1) + __builtin_flt_rounds() + q / 3;
}

const char *lookup(int n) {
  switch (n) { case 0: return "zero"; case 1: return "one"; case 2: return "two"; case 3: return "three"; }
  return "many";
}

float loops(float *restrict a, const float *b, const int *index, unsigned char *bytes, floats f, int n) {
  float sum = __builtin_shufflevector(f, f, 1, 0, -1, 3)[n];
  for (int i = 0; i < n; i++) if (b[i] > 0) a[index[i]] = __builtin_expf(b[index[i]]);
  for (int i = 0; i < n; i++) bytes[i] = bytes[3 * i + n] > 200 ? 255 : bytes[3 * i + n] + 55;
#pragma omp simd
  for (int i = 0; i < n; i++) if (index[i]) a[i] += b[i];
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += b[i];
  return sum;
}
