/* Products of long polynomials by the number-theoretic transform. */
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

enum { PRIME = 998244353, GENERATOR = 3 };

static uint32_t multiply(uint32_t a, uint32_t b) { return (uint32_t)((uint64_t)a * b % PRIME); }

static uint32_t power(uint32_t base, uint32_t exponent) {
    uint32_t result = 1;
    for (; exponent; exponent >>= 1, base = multiply(base, base))
        if (exponent & 1) result = multiply(result, base);
    return result;
}

static void transform(uint32_t *a, int n, const uint32_t *roots) {
    for (int i = 1, j = 0; i < n; i++) {
        int bit = n >> 1;
        for (; j & bit; bit >>= 1) j ^= bit;
        if (i < (j ^= bit)) {
            uint32_t held = a[i];
            a[i] = a[j], a[j] = held;
        }
    }
    for (int half = 1; half < n; half *= 2)
        for (int start = 0; start < n; start += 2 * half)
            for (int k = 0; k < half; k++) {
                uint32_t even = a[start + k], odd = multiply(a[start + half + k], roots[half + k]);
                a[start + k] = even + odd >= PRIME ? even + odd - PRIME : even + odd;
                a[start + half + k] = even >= odd ? even - odd : even + PRIME - odd;
            }
}

int main(int argc, char **argv) {
    int n = 1 << (argc > 1 ? atoi(argv[1]) : 15);
    uint32_t *a = malloc(4 * n), *b = malloc(4 * n), *roots = malloc(4 * n), check = 0;
    for (int half = 1; half < n; half *= 2)
        for (int k = 0; k < half; k++) roots[half + k] = power(GENERATOR, (PRIME - 1) / (2 * half) * k);
    for (int round = 0; round < 150; round++) {
        for (int i = 0; i < n; i++) a[i] = i < n / 2 ? next_random() % PRIME : 0, b[i] = i < n / 2 ? next_random() % 1000 : 0;
        transform(a, n, roots);
        transform(b, n, roots);
        uint32_t scale = power(n, PRIME - 2);
        for (int i = 0; i < n; i++) a[i] = multiply(multiply(a[i], b[i]), scale);
        transform(a, n, roots);
        for (int i = 0; i < n; i++) check = check * 31 + a[(n - i) & (n - 1)];
    }
    printf("%u\n", check);
}
