/* Multiplies long polynomials by the fast Fourier transform, in C's complex
   numbers. The roots of unity come from square roots alone, so the output does
   not depend on the C library. */
#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { SIZE = 1 << 14, ROUNDS = 150 };

static double complex roots[SIZE], left[SIZE], right[SIZE];

/* roots[half + k] is exp(i pi k / half), found by halving the angle. */
static void find_roots(void) {
  double cosine = 0, sine = 1;
  roots[1] = 1;
  for (int half = 2; half < SIZE; half *= 2) {
    for (int k = half; k < 2 * half; k++)
      roots[k] = k % 2 ? roots[k / 2] * (cosine + sine * I) : roots[k / 2];
    cosine = sqrt((1 + cosine) / 2);
    sine /= 2 * cosine;
  }
}

static void transform(double complex *values) {
  for (unsigned i = 1, reversed = 0; i < SIZE; i++) {
    unsigned bit = SIZE / 2;
    for (; reversed & bit; bit /= 2)
      reversed ^= bit;
    reversed |= bit;
    if (i < reversed) {
      double complex saved = values[i];
      values[i] = values[reversed];
      values[reversed] = saved;
    }
  }
  for (int half = 1; half < SIZE; half *= 2)
    for (int start = 0; start < SIZE; start += 2 * half)
      for (int k = 0; k < half; k++) {
        double complex turned = roots[half + k] * values[start + half + k];
        values[start + half + k] = values[start + k] - turned;
        values[start + k] += turned;
      }
}

static int next_digit(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1;
  return (*state >> 40) % 1000;
}

int main(void) {
  uint64_t state = 7, digest = 0;
  double worst = 0;
  find_roots();
  for (int round = 0; round < ROUNDS; round++) {
    for (int i = 0; i < SIZE; i++) {
      left[i] = i < SIZE / 2 ? next_digit(&state) : 0;
      right[i] = i < SIZE / 2 ? next_digit(&state) : 0;
    }
    transform(left);
    transform(right);
    for (int i = 0; i < SIZE; i++)
      left[i] = conj(left[i] * right[i]);
    transform(left);
    for (int i = 0; i < SIZE; i++) {
      double coefficient = creal(left[i]) / SIZE, exact = rint(coefficient);
      worst = fmax(worst, fabs(coefficient - exact));
      digest = digest * 31 + (uint64_t)(int64_t)exact;
    }
  }
  printf("digest %016llx\nlargest rounding error %.17g\n", (unsigned long long)digest, worst);
}
