#include "kernels.h"

/* Counters and bounds. */
KERNEL(vector, triad, double, double, double, FOR a[i] = b[i] + k * c[i])
KERNEL(vector, in_place, float, float, float, FOR a[i] += b[i])
KERNEL(vector, unsigned_from_k, int, int, int, for (unsigned i = k & 7; i < (unsigned)n; i++) a[i] = b[i] + 1)
KERNEL(vector, unsigned_down, int, int, int, for (unsigned i = n; i > 0; i--) a[i - 1] = b[i - 1] * 3)
KERNEL(vector, up_to, int, int, int, for (int i = k; i <= n; i++) a[i] ^= b[i + 1])
KERNEL(vector, unequal, short, short, short, for (size_t i = 0; i != (size_t)n; i++) a[i] = b[i] - c[i])
KERNEL(vector, pointers, float, float, float, for (float *end = b + n; b != end;) *a++ = *b++ * 2)
KERNEL(vector, countdown, u8, u8, u8, while (n--) *a++ ^= *b++)
KERNEL(vector, at_least_once, int, int, int, int i = k; do a[i] = b[i] + i; while (++i < n); return i)
KERNEL(vector, constant_count, double, double, double, for (int i = 0; i < 103; i++) a[i] = b[i] * c[i])
APART(vector, whole_vectors, float, float, float, for (int i = 0; i < 64; i++) a[i] = b[i] * c[i])
KERNEL(vector, backward, double, double, double, for (int i = n - 1; i >= 0; i--) a[i] = b[i] + c[i])
KERNEL(vector, backward_values, int, int, int, int x = k; for (int i = n; i > 0; i--) a[i] = x = (b[i] ^ i) + c[n - i]; return x)
KERNEL(vector, reverse, int, int, int, for (int i = k, j = n; i < j; i++, j--) { int t = a[i]; a[i] = a[j]; a[j] = t; })
KERNEL(vector, reverse_pointers, short, short, short, for (short *end = a + n; a < end; a++, end--) { short t = *a; *a = *end; *end = t; })
KERNEL(vector, butterfly, double, double, double, FOR {
    double re = a[i + n] * c[i] - b[i + n] * c[i + 1], im = a[i + n] * c[i + 1] + b[i + n] * c[i];
    a[i + n] = a[i] - re; b[i + n] = b[i] - im; a[i] += re; b[i] += im; })
KERNEL(vector, convolution, float, float, float, FOR {
    float s = 0; for (int y = 0; y < 5; y++) for (int x = 0; x < 5; x++) s += b[y * n + i + x] * c[y * 5 + x]; a[i] = s; })
KERNEL(vector, mirror, int, int, int, FOR a[i] = b[n - i] + 1)
KERNEL(vector, rows, double, double, double, for (int r = 0; r < k; r++) FOR a[r * n + i] += b[r] * c[(r + 1) * n + i])
KERNEL(vector, triangle, float, float, float, for (int r = 0; r < n; r += 9) for (int i = r + 1; i < n; i++) a[i] -= b[i + r])
KERNEL(vector, inductions, int, int, int, int x = 5; FOR { a[i] = x ^ i; x += k; } return x)
KERNEL(vector, counter_to_float, double, double, double, FOR a[i] = (i + 1) / 3.0)
KERNEL(any, byte_counter, int, int, int, u8 j = 250; FOR a[j++] += i)
KERNEL(vector, unsigned_rows, int, int, int, for (unsigned r = 0; r < (k & 3); r++) for (unsigned i = 0; i < (unsigned)n; i++) a[r * n + i] = b[r * n + i + 2] + 1)
KERNEL(vector, unsigned_pairs, float, float, float, for (size_t i = 0; i < (size_t)n; i += 2) { a[i] = b[i + 1] * 2; a[i + 1] = b[i] * 3; })

/* Dependences. */
KERNEL(vector, read_ahead, int, int, int, FOR a[i] = a[i + 1] + b[i])
KERNEL(scalar, read_behind, int, int, int, FOR a[i + 1] = a[i] * b[i])
KERNEL(vector, four_behind, int, int, int, FOR a[i + 4] = a[i] + 7)
KERNEL(vector, unknown_distance, int, int, int, FOR a[i + k] = a[i] + 7)
KERNEL(vector, stencil, double, double, double, FOR a[i] = b[i - 1] + b[i] + b[i + 1] + b[i - n] + b[i + n])
KERNEL(vector, two_stores, float, float, float, FOR { a[i] = c[i] + 1; b[i] = c[i + 1] - a[i - 40]; })
KERNEL(any, store_then_load, int, int, int, FOR { a[i] = i; b[i] = a[i + 2]; })
KERNEL(vector, invariant_load, float, float, float, FOR a[i] = b[i] * c[3])
KERNEL(any, invariant_store, int, int, int, FOR { a[2] = b[i]; c[i] += k; })
KERNEL(vector, memory_sum, int, int, int, FOR a[2] += b[i])
KERNEL(scalar, histogram, int, u8, int, FOR a[b[i]]++)
KERNEL(vector, bytes_over_words, u8, u32, u8, FOR a[i] = b[i] >> 3)

/* Strides. */
KERNEL(vector, complex_product, float, float, float, FOR {
    float re = b[2 * i] * c[2 * i] - b[2 * i + 1] * c[2 * i + 1], im = b[2 * i] * c[2 * i + 1] + b[2 * i + 1] * c[2 * i];
    a[2 * i] = re; a[2 * i + 1] = im; })
KERNEL(vector, unrolled_by_hand, double, double, double, for (int i = 0; i + 3 < n; i += 4) {
    a[i] += k * b[i]; a[i + 1] += k * b[i + 1]; a[i + 2] += k * b[i + 2]; a[i + 3] += k * b[i + 3]; })
KERNEL(any, six_fields, float, float, float, FOR for (int f = 0; f < 6; f++) a[6 * i + f] = b[6 * i + (f + 1) % 6] * (f + 1) + c[i])
APART(any, twiddles, double, double, double, FOR { double *w = c + (k & 3) * 2 * i, x = b[i]; a[5 * i] = x * w[0] - w[1] / x; a[5 * i + 1] = x * w[1] + w[0] / x; })
KERNEL(vector, halve, u8, u8, int8_t, FOR a[i] = (b[2 * i] + b[2 * i + 1] + c[4 * i + 1] - c[4 * i + 3]) >> 2)
KERNEL(vector, every_other, int, int, int, FOR a[i] = b[2 * i] + 1)
KERNEL(vector, gray, u8, u8, u8, FOR a[i] = (b[3 * i] * 77 + b[3 * i + 1] * 150 + b[3 * i + 2] * 29) >> 8)
KERNEL(vector, add_alpha, u8, u8, u8, FOR { u8 x = b[i]; a[4 * i] = x; a[4 * i + 1] = x + 1; a[4 * i + 2] = ~x; a[4 * i + 3] = 255; })
KERNEL(any, three_fields, int, int, int, FOR { a[3 * i + 2] = b[i]; a[3 * i] = c[i]; a[3 * i + 1] = i; })
KERNEL(any, pairs_in_place, int, int, int, FOR { a[2 * i] += k; a[2 * i + 1] += a[2 * i]; })
KERNEL(any, pairs_chained, int, int, int, FOR { a[2 * i + 2] = a[2 * i] ^ k; a[2 * i + 1] = a[2 * i + 3] + a[2 * i + 2]; })
KERNEL(vector, column, double, double, double, FOR a[i] = c[i] / b[i * k])
KERNEL(any, column_store, double, double, double, FOR a[i * k] = c[i] / b[i] / 3)
KERNEL(any, by_three, double, double, double, for (int i = k; i < n; i += 3) a[i] = b[i] / c[i] / 7)
APART(any, lookup, float, float, u8, FOR a[i] = b[c[i]] / (a[i] * a[i] + 1))
APART(any, spread, float, float, u8, FOR a[c[i]] = 3 / (1 / b[i] + 2))

/* Narrow arithmetic. */
KERNEL(vector, average, u8, u8, u8, FOR a[i] = (b[i] + c[i] + 1) >> 1)
KERNEL(vector, saturate, u8, u8, u8, FOR { int x = b[i] * 2 - c[i]; a[i] = x < 0 ? 0 : x > 255 ? 255 : x; })
KERNEL(vector, blend, u8, u8, int8_t, FOR a[i] = (b[i] * k + c[i] * (256 - k)) >> 8)
KERNEL(vector, signed_average, short, short, short, FOR a[i] = ((b[i] + c[i]) >> 1) ^ (short)((b[i] + c[i + 1] + 1) >> 1))
KERNEL(vector, modular_product, u32, u32, u32, FOR a[i] = (u64)(b[i] * 16) * c[i] % 998244353)
KERNEL(any, signed_modular_product, int, int, int, FOR a[i] = (int64_t)b[i] * c[i] % 1000000007 + (int64_t)b[i] * c[i] / -7000000001)
KERNEL(vector, fixed_point, short, short, short, FOR a[i] = b[i] * c[i] >> 15)
KERNEL(vector, signed_halves, int8_t, int8_t, u8, FOR a[i] = (b[i] - c[i]) / 2 + ((unsigned)b[i] >> 3))
KERNEL(vector, threshold, u8, u8, int8_t, FOR a[i] = b[i] + 3 > c[i] ? b[i] : k)
KERNEL(vector, widen, double, short, float, FOR a[i] = b[i] * c[i])
KERNEL(vector, distance, u8, u8, u8, int s = 0; FOR s += __builtin_abs(a[i] - b[i]); return s)

/* Reductions and values that outlive an iteration. */
KERNEL(vector, sum, u32, u32, u32, u32 s = k; FOR s += a[i] * b[i] - c[i]; return s)
KERNEL(vector, long_sum, int, int, int, int64_t s = 0; FOR s -= a[i]; return s)
KERNEL(vector, product, u32, u32, u32, u32 s = 3; FOR s *= a[i] | 1; return s)
KERNEL(vector, extremes, int, int, int, int low = k, high = k; FOR { if (a[i] < low) low = a[i]; if (a[i] > high) high = a[i]; } return low * 3.0 + high)
KERNEL(vector, parity, u8, u8, u8, u8 x = k; FOR x ^= a[i]; return x)
KERNEL(vector, count_if, float, float, float, int s = 0; FOR if (a[i] > b[i]) s++; return s)
KERNEL(vector, sum_if, int, u32, int, u32 s = 0; FOR if (a[i] & 1) s += b[i]; return s)
KERNEL(vector, contains, short, short, short, int found = k; FOR if ((a[i] & 63) == 7) found = 100; return found)
KERNEL(vector, max_norm, double, double, double, double m = 0; FOR { double d = fabs(a[i] - b[i]); if (d > m) m = d; } return m)
KERNEL(vector, fmax_norm, float, float, float, float m = k; FOR m = fmaxf(m, fabsf(a[i])); return m)
KERNEL(scalar, float_sum, float, float, float, float s = 0; FOR s += a[i]; return s)
KERNEL(scalar, prefix_sum, u32, u32, u32, u32 s = 0; FOR a[i] = s += b[i])
KERNEL(vector, polynomial, u32, u32, u32, u32 h = 0; FOR h = h * 31 + a[i]; return h)
KERNEL(any, sum_before_last, u32, u32, u32, u32 s = 0, t = 0; FOR { t = s; s += a[i]; } return t)
KERNEL(vector, differences, int, int, int, int before = k; FOR { int x = b[i]; a[i] = x ^ before; before = x; } return before)
KERNEL(vector, two_back, float, float, float, float x = 1, y = 2; FOR { float z = b[i]; a[i] = x + y * z; x = y; y = z; } return x)
KERNEL(any, late_load, int, int, int, int before = k; FOR { a[i] = before; before = b[i] ^ 1; })
KERNEL(vector, last_value, float, float, float, float x = 0; FOR a[i] = x = b[i] * 3; return x)

/* Choices, which must break ties as the scalar loop does. */
KERNEL(vector, greatest, float, float, float, float m = -1; FOR { float x = floorf(a[i] / 300) * 0; if (x > m) m = x; } return m)
KERNEL(vector, fmin_zeros, double, double, double, double m = NAN; FOR m = fmin(m, a[i] * 0); return n > 0 ? m == 0 : 2)
KERNEL(vector, first_greatest, double, double, double, double m = k; int at = -1; FOR if (floor(a[i] / 20) > m) m = floor(a[i] / 20), at = i; return at * 100 + m)
KERNEL(vector, last_least, int, int, int, int m = 9, at = k; for (int i = n; i > 0; i--) if ((a[i] & 15) <= m) m = a[i] & 15, at = i; return at * 100 + m)
KERNEL(vector, least_unvisited, int, int, int, int m = 99, x = 0; FOR if (b[i] & 1 && (a[i] & 63) < m) m = a[i] & 63, x = b[i]; return x * 100.0 + m)
KERNEL(vector, last_match, int, int, int, int at = k; FOR if ((a[i] & 15) == 3) at = i; return at)
KERNEL(vector, pivot_row, double, double, double, int at = k; FOR if (fabs(floor(a[i] / 9)) > fabs(floor(a[at] / 9))) at = i; return at)
KERNEL(vector, least_element, short, short, short, short *at = a; for (short *p = a; p < a + n; p++) if (*p < *at) at = p; return at - a)
KERNEL(any, records, int, int, int, int m = 0, count = 0; FOR if (a[i] > m) m = a[i], count++; return count)

/* Chains that keep their order. */
KERNEL(vector, forces, double, double, double, double x = 0, y = k; FOR { double r = 1 / sqrt(b[i] * b[i] + 1); x += r * c[i]; y -= r; } return x * y)
KERNEL(vector, sum_quotients_if, float, float, float, float s = -0.0f; FOR if (b[i] > 90) s += 1 / b[i] / (b[i] + 1) / 3; return s)
KERNEL(any, running_sum, double, double, double, double s = 0; for (int i = n; i > 0; i--) { a[i] = 1 / (s + 1e4) / 3; s += b[i]; } return s)
KERNEL(any, oscillator, float, float, float, float x = 1, y = 0; FOR { float t = x * .8f - y * .6f; y = x * .6f + y * .8f; x = t; a[i] = b[i] / (x + 2); } return y)
KERNEL(vector, generator, u32, u32, u32, u32 x = k; FOR { x = x * 1664525 + 1013904223; a[i] = x >> 8; } return x)

/* Borders. */
KERNEL(vector, periodic, double, double, double, FOR a[i] = b[(i + 1) % n] - b[(i + n - 1) % n])
KERNEL(vector, unsigned_periodic, int, int, int, for (size_t i = 0, size = n; i < size; i++) a[i] = b[(i + 2) % size] ^ b[i ? i - 1 : size - 1])
KERNEL(vector, clamped, float, float, float, FOR { float s = 0; for (int d = -2; d < 3; d++) s += b[i + d < 0 ? 0 : i + d >= n ? n - 1 : i + d]; a[i] = s; })
KERNEL(vector, ends_apart, int, int, int, int s = 0; for (int i = n - 1; i >= 0; i--) if (i == 0 || i == n - 1) a[i] = k; else s += a[i] = b[i - 1] + b[i + 1]; return s)
KERNEL(vector, pivot, int, int, int, for (int r = -2; r < n + 2; r += 5) FOR a[i] = (a[i] + a[r] + b[i]) >> 2)

KERNEL(vector, all_but_one, double, double, double, double s = 0; FOR { if (i == k * 7) continue; s += c[2 * i] / sqrt(b[2 * i] * b[2 * i] + 1); } return s)

/* Pointers and bounds that the stores might change. */
KERNEL(vector, through_struct, u8, u8, u8, struct { u8 *data; int size; } *image = (void *)(((uintptr_t)b + 3000) & -8); image->data = a + 200; image->size = n;
    __asm__ volatile("" : : "r"(image) : "memory"); for (int i = 0; i < image->size; i++) image->data[i] ^= k; image->data = 0)
KERNEL(vector, bound_in_array, int, int, int, b[k] = n; __asm__ volatile("" : : "r"(b) : "memory"); for (int i = 0; i < b[k]; i++) a[i] = c[i] & 15)

/* Complex products, which the library mends if they are not numbers. */
KERNEL(vector, complex_scale, double, double, double, _Complex double *x = (void *)a, *y = (void *)b;
    if (k == 5) b[2 * (n / 2)] = b[2 * (n / 2) + 1] = INFINITY; FOR x[i] = y[i] * __builtin_complex(2.0, 0.0 * k))

/* Sums of narrow terms. */
KERNEL(vector, short_products, short, short, short, u32 s = k; FOR s += b[i] * c[i] + (u32)a[i]; return s)
KERNEL(vector, byte_sum, u8, u8, u8, u64 s = k; FOR s += a[i]; return s)
KERNEL(vector, squared_distance, u8, u8, int8_t, int s = 0; FOR s += (a[i] - c[i]) * (a[i] - c[i]); return s)

/* Control flow. */
KERNEL(vector, every_arm_stores, double, double, double, FOR { double x = b[i]; if (x < -30) a[i] += x; else if (x < 30) a[i] = c[i]; else a[i] = 1 / x; })
KERNEL(vector, cases, int, int, int, FOR switch (b[i] & 7) { case 0: a[i] = c[i] + 1; break; case 1: case 5: a[i] = c[i] * 3; break; default: a[i] = k; })
KERNEL(any, cases_of_a_sum, u8, u8, u8, FOR switch ((b[i] & 0x83) + (c[i] & 0x81)) { case 257: a[i] = b[i] ^ 1; break; case 2: a[i] = c[i] + 9; break; case 131: a[i] = c[i] | 3; break; default: a[i] = k; })
KERNEL(vector, quotients, int, u32, short, FOR a[i] = a[i] / (k | 1) + b[i] * 16 % (b[i + 1] >> 9 | 1) + c[i] % (c[i + 1] | 1))
KERNEL(vector, store_if, float, float, float, FOR if (b[i] > 0) a[i] = b[i] * c[i])
KERNEL(vector, backward_if, int, int, int, for (int i = n; i > 0; i--) if (b[i] & 2) a[i] = c[i] + 1)
KERNEL(vector, nested_ifs, int, int, int, FOR { int x = b[i]; if (x & 1) { if (x & 2) x = c[i]; else x >>= 1; } else if (x & 4) x = i; a[i] = x; })
KERNEL(any, divide_if, int, int, int, FOR if (c[i] & 3) a[i] = b[i] / (c[i] & 3))
KERNEL(vector, divide_by_constant, int, int, int, FOR a[i] = b[i] / 7 + (unsigned)c[i] % 10)
KERNEL(vector, invariant_if, double, double, double, FOR if (k > 0) a[i] = b[i] + 1; else c[i] = b[i] * 2)
KERNEL(vector, root, double, double, double, FOR a[i] = sqrt(b[i] + 90))
KERNEL(vector, root_if, float, float, float, FOR a[i] = b[i] > k ? sqrtf(b[i]) : 0)
KERNEL(scalar, search, int, int, int, FOR if ((a[i] & 31) == 1) return i)
KERNEL(scalar, logarithm, double, double, double, FOR a[i] = log(fabs(b[i])))

/* Loops for the other passes. */
KERNEL(any, clear, int, int, int, FOR a[i] = 0)
KERNEL(any, fill_backward, u8, u8, u8, for (int i = n; i > k; i--) a[i] = k)
APART(any, copy, double, double, double, FOR a[i] = b[i])
KERNEL(any, shift_down, int, int, int, FOR a[i] = a[i + 2])
KERNEL(any, shift_up, int, int, int, for (int i = n; i > 0; i--) a[i] = a[i - 1])
KERNEL(any, smear, int, int, int, FOR a[i + 3] = a[i])
APART(any, promoted, double, double, double, for (int r = 0; r < k; r++) FOR a[r] += b[i] * c[r + i])
KERNEL(any, observed, double, double, double, for (int r = 0; r < k; r++) FOR a[r] += b[i] * c[r + i])
APART(any, stored_sometimes, int, int, int, FOR if (b[i] & 1) a[0] ^= i + a[0])
KERNEL(any, two_sums, double, double, double, FOR { a[1] += c[i]; b[k] += c[i] * 2; })
KERNEL(any, sum_and_store, double, double, double, FOR { b[i] += c[i]; a[k] += c[i]; })
KERNEL(any, sweep, double, double, double, FOR { a[i] = 1 / (a[i - 1] + 200); b[i] = c[i] - b[i - 1] * a[i]; })
KERNEL(any, column_sweep, float, float, float, FOR { a[(i + 1) * k] = a[i * k] / 2 + b[i]; c[i] = i; })
KERNEL(any, later_elements, double, double, double, for (int r = 0; r < k; r++) for (int i = r + 1; i < n; i++) { a[r] += a[i] / 4; a[i] -= 1; })
KERNEL(any, earlier_elements, double, double, double, FOR for (int r = 0; r < i; r++) a[i] -= a[r] / 512)
KERNEL(any, up_to_itself, double, double, double, FOR for (int r = 0; r <= i; r++) a[i] -= a[r] / 512)
KERNEL(any, idle, int, int, int, int i = k, x = 0; for (; i < n; i += 3) x += 2; return i * 1000 + x)
KERNEL(any, small_nest, float, float, float, float t[3] = {0}; FOR for (int r = 0; r < 3; r++) for (int s = 0; s < 3; s++) t[r] += a[r * 3 + s] * b[i + s]; return t[0] + t[1] * t[2])
KERNEL(any, short_search, int, int, int, int i = 0; while (i < 5 && a[i] & 3) i++; return i)
KERNEL(any, two_ends, int, int, int, int i = 0, j = n; while (i < j) { while (i < j && a[i] & 1) i++; while (i < j && !(a[j] & 1)) j--; int t = a[i]; a[i++] = a[j]; a[j--] = t; } return i - j)
KERNEL(any, insertion, int, int, int, FOR { int x = a[i], j = i; for (; j > 0 && a[j - 1] > x; j--) a[j] = a[j - 1]; a[j] = x; })
KERNEL(any, merge, int, int, int, int i = 0, j = 0, o = 0; while (i < n && j < n) a[o++] = b[i] < c[j] ? b[i++] : c[j++]; return o)
KERNEL(any, leave_both, int, int, int, int r, i = 0; for (r = 0; r < k; r++) for (i = 0; i < n; i++) { if (k == 3) goto out; if ((a[i + r] & 63) == 0) goto out; b[i] ^= r; } out: return r * 1000 + i)
