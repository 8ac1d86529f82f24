// The device's integer operations, conversions and cached accesses.

WHET_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
WHET_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
WHET_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
WHET_DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
WHET_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
WHET_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
WHET_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
WHET_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
WHET_DEVICE int __mul24(int x, int y) { return (unsigned)((int)((unsigned)x << 8) >> 8) * ((int)((unsigned)y << 8) >> 8); }
WHET_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
WHET_DEVICE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
WHET_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
WHET_DEVICE long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
WHET_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return (unsigned __int128)x * y >> 64; }
WHET_DEVICE int __hadd(int x, int y) { return ((long long)x + y) >> 1; }
WHET_DEVICE int __rhadd(int x, int y) { return ((long long)x + y + 1) >> 1; }
WHET_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return ((unsigned long long)x + y) >> 1; }
WHET_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return ((unsigned long long)x + y + 1) >> 1; }
WHET_DEVICE unsigned __sad(int x, int y, unsigned sum) { return sum + (x > y ? (unsigned)x - y : (unsigned)y - x); }
WHET_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) { return sum + (x > y ? x - y : y - x); }

WHET_DEVICE unsigned long long whet_join(unsigned low, unsigned high) { return (unsigned long long)high << 32 | low; }
WHET_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return whet_join(low, high) << (by & 31) >> 32; }
WHET_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return whet_join(low, high) >> (by & 31); }
WHET_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) { return by < 32 ? __funnelshift_l(low, high, by) : low; }
WHET_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) { return by < 32 ? __funnelshift_r(low, high, by) : high; }

WHET_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned result = 0;
  for (int i = 0; i < 4; i++)
    result |= (whet_join(low, high) >> (selectors >> 4 * i & 7) * 8 & 0xff) << 8 * i;
  return result;
}

#define WHET_DOT(T, Byte)                              \
  WHET_DEVICE T __dp4a(T x, T y, T sum) {              \
    unsigned total = sum;                              \
    for (int shift = 0; shift < 32; shift += 8)        \
      total += (Byte)(x >> shift) * (Byte)(y >> shift); \
    return total;                                      \
  }
WHET_DOT(int, signed char)
WHET_DOT(unsigned, unsigned char)
#undef WHET_DOT

WHET_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
WHET_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
WHET_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
WHET_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
WHET_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
WHET_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
WHET_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
WHET_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
WHET_DEVICE double __hiloint2double(int high, int low) { return __longlong_as_double(whet_join(low, high)); }

// Conversions to an integer stop at its limits, and give 0 for a NaN.
#define WHET_ROUND(name, From, To, least, greatest, rounding)                   \
  WHET_DEVICE To name(From x) {                                                 \
    x = rounding(x);                                                            \
    return x != x ? 0 : x <= (From)least ? least : x >= (From)greatest ? greatest : (To)x; \
  }
#define WHET_CONVERT(From, name, To, least, greatest)            \
  WHET_ROUND(__##From##2##name##_rn, From, To, least, greatest, rint)  \
  WHET_ROUND(__##From##2##name##_rz, From, To, least, greatest, trunc) \
  WHET_ROUND(__##From##2##name##_ru, From, To, least, greatest, ceil)  \
  WHET_ROUND(__##From##2##name##_rd, From, To, least, greatest, floor) \
  WHET_DEVICE From __##name##2##From##_rn(To x) { return x; }
#define WHET_CONVERSIONS(From)                            \
  WHET_CONVERT(From, int, int, INT_MIN, INT_MAX)          \
  WHET_CONVERT(From, uint, unsigned, 0, UINT_MAX)         \
  WHET_CONVERT(From, ll, long long, LLONG_MIN, LLONG_MAX) \
  WHET_CONVERT(From, ull, unsigned long long, 0, ULLONG_MAX)
WHET_CONVERSIONS(float)
WHET_CONVERSIONS(double)
WHET_DEVICE float __double2float_rn(double x) { return x; }
#undef WHET_ROUND
#undef WHET_CONVERT
#undef WHET_CONVERSIONS

// Hints about caches change nothing here.
#define WHET_LOAD(name) \
  template <class T> WHET_DEVICE T name(const T *address) { return *address; }
#define WHET_STORE(name) \
  template <class T, class Value> WHET_DEVICE void name(T *address, Value value) { *address = value; }
WHET_LOAD(__ldg) WHET_LOAD(__ldca) WHET_LOAD(__ldcg) WHET_LOAD(__ldcs) WHET_LOAD(__ldlu)
WHET_STORE(__stwb) WHET_STORE(__stcg) WHET_STORE(__stcs) WHET_STORE(__stwt)
#undef WHET_LOAD
#undef WHET_STORE
