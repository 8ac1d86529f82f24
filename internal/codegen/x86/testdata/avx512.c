// The headers' inline functions use most intrinsics. These are the kinds that only macros reach.
#include <immintrin.h>

#define DOWN (_MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#define QUIET _MM_FROUND_NO_EXC

void macros(__m512 a, __m512 b, __m512 c, __m512d d, __m512d e, __m512i i, __m512i j, __m256i h, __m256d y,
            __m128 s, __m128 t, __m128d u, __m128d v, __m128i x, __mmask16 k, __mmask8 m, void *p, long n) {
  _mm512_add_round_ps(a, b, DOWN), _mm512_div_round_pd(d, e, DOWN), _mm512_sqrt_round_pd(d, DOWN);
  _mm512_max_round_ps(a, b, QUIET), _mm_mask_sub_round_sd(u, m, v, u, DOWN), _mm_mask_min_round_ss(s, m, t, s, QUIET);
  _mm512_fmadd_round_ps(a, b, c, DOWN), _mm512_fmaddsub_round_pd(d, e, d, DOWN), _mm_fmadd_round_sd(u, v, u, DOWN);
  _mm512_mask_scalef_round_ps(a, k, b, c, DOWN), _mm_mask_scalef_round_sd(u, m, v, u, DOWN);
  _mm512_mask_roundscale_ps(a, k, b, 0x12), _mm256_roundscale_pd(y, 3), _mm_mask_roundscale_round_ss(s, m, t, s, 1, QUIET);
  _mm512_mask_reduce_pd(d, m, e, 9), _mm_mask_reduce_sd(u, m, v, u, 9);
  _mm512_mask_range_ps(a, k, b, c, 5), _mm_mask_range_ss(s, m, t, s, 5);
  _mm512_mask_getmant_pd(d, m, e, 1, 2), _mm_mask_getmant_ss(s, m, t, s, 1, 2), _mm512_getexp_round_ps(a, QUIET);
  _mm512_mask_fixupimm_ps(a, k, b, i, 3), _mm512_maskz_fixupimm_pd(m, d, e, i, 3), _mm_maskz_fixupimm_sd(m, u, v, x, 3);
  _mm512_cmp_round_ps_mask(a, b, _CMP_LT_OQ, QUIET), _mm_mask_cmp_sd_mask(m, u, v, _CMP_GE_OQ);
  _mm_comi_round_ss(s, t, _CMP_LT_OQ, QUIET), _mm512_fpclass_ps_mask(a, 0x81), _mm_mask_fpclass_sd_mask(m, u, 0x81);
  _mm512_mask_cvt_roundps_epi32(i, k, a, DOWN), _mm512_cvtt_roundpd_epu64(d, QUIET), _mm512_cvt_roundpd_ps(d, DOWN);
  _mm512_cvt_roundepi32_ps(i, DOWN), _mm512_cvt_roundepu64_pd(i, DOWN), _mm512_cvt_roundepi64_ps(i, DOWN);
  _mm_cvt_roundsd_u64(u, DOWN), _mm_cvtt_roundss_i32(s, QUIET), _mm_cvt_roundi64_sd(u, n, DOWN), _mm_cvt_roundu32_ss(s, n, DOWN);
  _mm512_mask_cvtps_ph(h, k, a, 1), _mm512_mask_cvt_roundph_ps(a, k, h, QUIET), _mm_mask_cvt_roundsd_ss(s, m, t, u, DOWN);
  _mm512_ternarylogic_epi32(i, j, i, 0xca), _mm256_ternarylogic_epi64(h, h, h, 0x1e), _mm512_dbsad_epu8(i, j, 0x1b);
  _mm512_mask_i32gather_ps(a, k, i, p, 4), _mm512_mask_i32gather_pd(d, m, h, p, 8), _mm512_mask_i64gather_epi32(h, m, i, p, 2);
  _mm256_mmask_i32gather_pd(y, m, x, p, 8), _mm256_mmask_i64gather_ps(s, m, h, p, 4), _mm_mmask_i64gather_epi32(x, m, x, p, 1);
  _mm512_mask_i32scatter_ps(p, k, i, a, 4), _mm512_i64scatter_epi64(p, i, j, 8), _mm512_mask_i64scatter_epi32(p, m, i, h, 4);
  _mm256_mask_i32scatter_pd(p, m, x, y, 8), _mm256_mask_i64scatter_ps(p, m, h, s, 4);
}
