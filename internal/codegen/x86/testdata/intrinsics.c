// Prints a hash of what each intrinsic gives on random bits, small numbers and special values.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <x86intrin.h>

typedef union {
  __m128 s; __m128d d; __m128i i;
  __m256 S; __m256d D; __m256i I;
  uint64_t q; unsigned u; uint64_t words[4]; float floats[8]; double doubles[4];
} Value;

static uint64_t state = 1;
static uint64_t next(void) { return state ^= state << 13, state ^= state >> 7, state ^= state << 17; }

static void fill(Value *v, int round) {
  static const double special[] = {0.0, -0.0, 1.5, -2.5, 3e9, __builtin_inf(), __builtin_nan(""), 0.1};
  for (int n = 0; n < 8; n++) {
    if (round % 4 == 0) v->words[n / 2] = next() & 0xbfffffffbfffffff;
    if (round % 4 == 1) v->words[n / 2] = next() % 40;
    if (round % 4 == 2) v->floats[n] = special[next() % 8];
    if (round % 4 == 3) v->doubles[n / 2] = special[next() % 8];
  }
}

static void check(const char *name, void (*test)(Value *)) {
  uint64_t hash = 0;
  for (int round = 0; round < 64; round++) {
    Value v[8];
    for (int n = 0; n < 8; n++) fill(&v[n], round);
    test(v);
    for (int n = 0; n < 4; n++) hash = (hash ^ hash >> 29 ^ v->words[n]) * 0x9e3779b97f4a7c15;
  }
  printf("%s %lx\n", name, hash);
}

#define PASTE(a, b) a##b
#define NAMED(number, ...) \
  static void PASTE(test, number)(Value *v) { __VA_ARGS__; } \
  __attribute__((constructor)) static void PASTE(run, number)(void) { check(#__VA_ARGS__, PASTE(test, number)); }
#define TEST(...) NAMED(__COUNTER__, __VA_ARGS__)
#define R v[0]
#define A v[1]
#define B v[2]
#define C v[3]
#define UNARY(name, out, in) TEST(R.out = name(A.in))
#define BINARY(name, out, in) TEST(R.out = name(A.in, B.in))
#define FLOATS(op, kind) kind(_mm_##op##_ps, s, s) kind(_mm_##op##_pd, d, d) kind(_mm256_##op##_ps, S, S) kind(_mm256_##op##_pd, D, D)
#define INTEGERS(op) BINARY(_mm_##op, i, i) BINARY(_mm256_##op, I, I)
#define COMPARE(op) BINARY(_mm_comi##op##_ss, u, s) BINARY(_mm_ucomi##op##_sd, u, d) BINARY(_mm_cmp##op##_ss, s, s) BINARY(_mm_cmp##op##_sd, d, d)
#define TESTS(op) BINARY(_mm_##op##_si128, u, i) BINARY(_mm256_##op##_si256, u, I) BINARY(_mm_##op##_ps, u, s) BINARY(_mm256_##op##_pd, u, D)
#define SHIFT(op, lane) BINARY(_mm_##op##_##lane, i, i) TEST(R.I = _mm256_##op##_##lane(A.I, B.i)) \
  TEST(R.i = _mm_##op##i_##lane(A.i, 5)) TEST(R.I = _mm256_##op##i_##lane(A.I, 259)) TEST(R.I = _mm256_##op##i_##lane(A.I, B.u))

FLOATS(min, BINARY) FLOATS(max, BINARY) FLOATS(addsub, BINARY) FLOATS(hsub, BINARY) FLOATS(hadd, BINARY)
FLOATS(floor, UNARY) FLOATS(ceil, UNARY)
BINARY(_mm_min_ss, s, s) BINARY(_mm_max_sd, d, d) BINARY(_mm_floor_ss, s, s) BINARY(_mm_ceil_sd, d, d)
UNARY(_mm_rcp_ps, s, s) UNARY(_mm_rcp_ss, s, s) UNARY(_mm256_rsqrt_ps, S, S) UNARY(_mm_rsqrt_ss, s, s)
TEST(R.S = _mm256_dp_ps(A.S, B.S, 0x31)) TEST(R.d = _mm_dp_pd(A.d, B.d, 0x12))
TEST(R.D = _mm256_fmaddsub_pd(A.D, B.D, C.D)) TEST(R.s = _mm_fmaddsub_ps(A.s, B.s, C.s))
COMPARE(eq) COMPARE(neq) COMPARE(lt) COMPARE(le) COMPARE(gt) COMPARE(ge) TESTS(testz) TESTS(testc) TESTS(testnzc)
UNARY(_mm_movemask_ps, u, s) UNARY(_mm256_movemask_pd, u, D) UNARY(_mm_movemask_epi8, u, i) UNARY(_mm256_movemask_epi8, u, I)

UNARY(_mm_cvtps_epi32, i, s) UNARY(_mm256_cvttps_epi32, I, S) UNARY(_mm_cvtpd_epi32, i, d) UNARY(_mm256_cvtpd_epi32, i, D)
UNARY(_mm256_cvttpd_epi32, i, D) UNARY(_mm_cvtpd_ps, s, d) UNARY(_mm256_cvtpd_ps, s, D) TEST(R.s = _mm_cvtsd_ss(A.s, B.d))
UNARY(_mm_cvtss_si32, u, s) UNARY(_mm_cvttss_si64, q, s) UNARY(_mm_cvtsd_si64, q, d) UNARY(_mm_cvttsd_si32, u, d)
TEST(R.i = _mm256_cvtps_ph(A.S, 1)) TEST(R.i = _mm_cvtps_ph(A.s, 0))

INTEGERS(packs_epi16) INTEGERS(packs_epi32) INTEGERS(packus_epi16) INTEGERS(packus_epi32) INTEGERS(avg_epu8) INTEGERS(avg_epu16)
INTEGERS(madd_epi16) INTEGERS(maddubs_epi16) INTEGERS(mulhi_epi16) INTEGERS(mulhi_epu16) INTEGERS(mulhrs_epi16) INTEGERS(sad_epu8)
INTEGERS(hadd_epi16) INTEGERS(hadds_epi16) INTEGERS(hsub_epi32) INTEGERS(sign_epi8) INTEGERS(sign_epi32) INTEGERS(shuffle_epi8)
INTEGERS(sllv_epi32) INTEGERS(srlv_epi64) INTEGERS(srav_epi32) UNARY(_mm_minpos_epu16, i, i) TEST(R.I = _mm256_mpsadbw_epu8(A.I, B.I, 21))
SHIFT(sll, epi16) SHIFT(sll, epi64) SHIFT(srl, epi32) SHIFT(srl, epi64) SHIFT(sra, epi16) SHIFT(sra, epi32)
TEST(R.u = _mm_cmpistri(A.i, B.i, 8)) TEST(R.i = _mm_cmpistrm(A.i, B.i, 0x44)) TEST(R.u = _mm_cmpistrz(A.i, B.i, 0))
TEST(R.u = _mm_cmpestri(A.i, C.u, B.i, 9, 4)) TEST(R.u = _mm_cmpestrc(A.i, 7, B.i, C.u, 0))
BINARY(_mm_aesenc_si128, i, i) TEST(R.i = _mm_clmulepi64_si128(A.i, B.i, 1))

TEST(R.S = _mm256_blendv_ps(A.S, B.S, C.S)) TEST(R.d = _mm_blendv_pd(A.d, B.d, C.d)) TEST(R.I = _mm256_blendv_epi8(A.I, B.I, C.I))
TEST(R.s = _mm_insert_ps(A.s, B.s, 0x98)) TEST(R.S = _mm256_permutevar_ps(A.S, B.I)) TEST(R.d = _mm_permutevar_pd(A.d, B.i))
BINARY(_mm256_permutevar8x32_epi32, I, I) TEST(R.S = _mm256_permutevar8x32_ps(A.S, B.I))

#define INDICES(lane) _mm256_and_si256(B.I, _mm256_set1_##lane(7))
#define HALF(x) _mm256_castsi256_si128(x)
TEST(R.I = _mm256_lddqu_si256(&A.I)) TEST(R.S = _mm256_maskload_ps(A.floats, B.I)) TEST(R.i = _mm_maskload_epi64((void *)&A, B.i))
TEST(_mm256_maskstore_pd(R.doubles, A.I, B.D)) TEST(_mm_maskstore_epi32((void *)&R, A.i, B.i)) TEST(_mm_maskmoveu_si128(A.i, B.i, (char *)v))
TEST(R.S = _mm256_i32gather_ps(C.floats, INDICES(epi32), 4)) TEST(R.D = _mm256_i32gather_pd(C.doubles, HALF(INDICES(epi32)), 8))
TEST(R.i = _mm256_mask_i64gather_epi32(A.i, (int *)&C, INDICES(epi64x), A.i, 2))
TEST(__m256i i = INDICES(epi64x); R.I = _mm256_mask_i64gather_epi64(i, (long long *)&C, i, _mm256_slli_epi64(i, 63), 1) + i)

BINARY(_pdep_u64, q, q) BINARY(_pext_u32, u, u) BINARY(_bzhi_u64, q, q) BINARY(__bextr_u32, u, u)
BINARY(_mm_crc32_u8, u, u) BINARY(_mm_crc32_u16, u, u) BINARY(_mm_crc32_u32, u, u) BINARY(_mm_crc32_u64, q, q)
TEST(unsigned long long sum; R.words[1] = _addcarry_u64(C.u & 6, A.q, B.q, &sum); R.q = sum)
TEST(R.words[1] = _subborrow_u32(C.u & 1, A.u, B.u, &R.u))
TEST(uint64_t before = __rdtsc(); unsigned core; _mm_lfence(), _mm_pause(); R.u = __rdtscp(&core) - before < 1ull << 40 && before >> 20)
TEST(unsigned old = _mm_getcsr(); _mm_setcsr(old | _MM_FLUSH_ZERO_ON); R.u = _mm_getcsr() >> 6; _mm_setcsr(old))
TEST(__m256i kept = A.I + B.I; _mm256_zeroupper(), _mm_sfence(), _mm_mfence(), _mm_clflush(v); R.I = kept + C.I)

int main(void) { return 0; }
