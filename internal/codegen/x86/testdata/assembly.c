// Prints what each kind of inline assembly computes.
#include <cpuid.h>
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>

#define APART __attribute__((noinline))
#define SHOW(x) printf("%s = %lx\n", #x, (uint64_t)(x))

int counter = 40;
static long table[4] = {1, 2, 3, 4};
APART long twice(long x) { return 2 * x; }

APART static uint64_t modifiers(uint64_t x) {
  uint64_t y;
  asm("xchgb %h0, %b0; rolw $3, %w0\n\tbswap %q0 # a comment; not an instruction" : "+Q"(x));
  asm("{movl %k1, %k0|mov %k0, %k1} /* both dialects */; leaq %c2(%0), %0; addq $%n2, %0; addq %2, %0" : "=r"(y) : "r"(x), "i"(7));
  return x + y;
}

APART static uint64_t product(uint64_t x, uint64_t y) {
  uint64_t low, high;
  asm("mulq %3" : "=a"(low), "=d"(high) : "%0"(x), "rm"(y) : "cc");
  return low ^ high ^ x;
}

APART static int early(int x, int y) {
  int sum;
  asm("movl $1, %0; addl %1, %0; addl %2, %0; addl %3, %0" : "=&r"(sum) : "r"(x), "g"(y), "imr"(-9));
  asm("shll %b1, %0" : "+rm"(sum) : "Ic"(y));
  asm("shll %b1, %0" : "+g"(sum) : "Ic"(2));
  return sum;
}

APART static int flags(unsigned x, unsigned y) {
  _Bool below;
  int zero;
  long sign;
  asm("subl %4, %3" : "=@ccb"(below), "=@ccz"(zero), "=@ccs"(sign), "+r"(x) : "r"(y));
  return below + 2 * zero + 4 * sign + 8 * x;
}

APART static long memory(long *p, long i) {
  long local[2] = {5, 6}, old = 3;
  asm volatile("lock; xaddq %0, %1" : "+r"(old), "+m"(p[i + 1]));
  asm volatile("lock incl %0" : "+m"(counter));
  asm("addq %1, %0; addq %H1, %0; addq %2, %0" : "+&r"(old) : "m"(local), "m"(table[2]));
  asm("movq %1, %0" : "=m"(local[1]) : "er"(old));
  asm("addq %a1, %0; addq %a2, %0" : "+&r"(old) : "r"(p), "i"(table) : "memory");
  asm("addl counter(%%rip), %k0" : "+r"(old) : : "memory");
  return old + local[1];
}

static inline int triangle(int n) {
  int sum = 0;
  asm("testl %1, %1; jz done%=; .p2align 4\n1: addl %1, %0; decl %1; jz 1f; jmp 1b\n1:\ndone%=:" : "+r"(sum), "+r"(n));
  return sum;
}

APART static uint64_t strings(void) {
  char from[24] = "a string of some length", to[24], *d = to, *s = from;
  long n = sizeof from;
  asm volatile("rep; movsb; rep; nop" : "+D"(d), "+S"(s), "+c"(n) : : "memory");
  return to[22] + (d - to) + n;
}

APART static long clobbers(long a, long b, long c, long d) {
  asm("xorl %%ebx, %%ebx; xorl %%r12d, %%r12d; xorl %%edi, %%edi; xorl %%esi, %%esi; xorl %%eax, %%eax; addq %1, %0"
      : "+r"(a) : "r"(b) : "rbx", "r12", "rdi", "rsi", "rax");
  register long fixed asm("r10") = c;
  asm("pushq %%r10; popq %%r11; leaq 1(%%r11), %%r10" : "+r"(fixed) : : "r11");
  return a + b + fixed + twice(d); // The call keeps clang out of the red zone.
}

APART static long calls(long x) {
  long y = twice(x);
  asm("call %P2" : "=a"(x), "+D"(y) : "i"(twice) : "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11");
  return x;
}

APART static uint64_t vectors(double x, float y) {
  __m256d a = _mm256_set1_pd(x), b = {1, 2, 3, 4}, c = {5, 6, 7, 8};
  asm("vfmadd231pd %[a], %[b], %[c]" : [c] "+x"(c) : [a] "xm"(a), [b] "x"(b));
  asm("" : "+x,m"(c));
  asm("" : "+g,x"(x));
  asm("vaddpd %x1, %x1, %x0; vxorps %%xmm1, %%xmm1, %%xmm1" : "=x"(a) : "x"(c) : "xmm1");
  asm("addl $0x800000, %0" : "+r"(y));
  long bits = 77;
  asm("vpaddq %0, %0, %0" : "+x"(bits));
  long double wide = x;
  asm("" : "+m"(wide));
  return a[1] + c[3] + x + y + bits + wide;
}

APART static unsigned vendor(void) {
  unsigned a, b, c, d, low, high;
  __cpuid(0, a, b, c, d);
  asm volatile("pause; rdtsc" : "=a"(low), "=d"(high));
  return a + b + c + d + ((low | high) != 0);
}

int main(int argc, char **argv) {
  SHOW(modifiers(0x0123456789abcdef * argc));
  SHOW(product(0xfedcba9876543210 + argc, 0x123456789 * argc));
  SHOW(early(argc, argc + 2));
  SHOW(flags(argc, 1)), SHOW(flags(argc, 2)), SHOW(flags(argc, 0));
  SHOW(memory(table, argc)), SHOW(table[2]), SHOW(counter);
  SHOW(triangle(argc + 9) + triangle(argc - 1));
  SHOW(strings());
  for (long n = 0, kept = argc; n < 3; n++) SHOW(kept += clobbers(n, kept, 3, argc));
  SHOW(calls(argc + 4));
  SHOW(vectors(argc + 0.5, argc * 8));
  SHOW(vendor());
}
