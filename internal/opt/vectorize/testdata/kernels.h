#pragma once
/* A kernel gets three arrays, which may overlap, a count and a small number of
   either sign. The arrays reach 4,000 elements each way. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define FOR for (int i = 0; i < n; i++)

/* In a kernel declared with APART, the arrays do not overlap. The first word
   says what the vectorizer must do with its first loop for AVX2. */
#ifndef KERNEL
#define KERNEL(outcome, name, A, B, C, ...) \
    double name(A *a, B *b, C *c, int n, int k) { __VA_ARGS__; return 0; }
#define APART(outcome, name, A, B, C, ...) \
    double name(A *restrict a, B *restrict b, C *restrict c, int n, int k) { __VA_ARGS__; return 0; }
#endif
