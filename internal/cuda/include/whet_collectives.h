// A thread's place, and what the threads of a block or a warp do together.

#define WHET_REGISTER(name, special)                                                                 \
  struct whet_##name {                                                                                      \
    __declspec(property(get = get_x)) unsigned x;                                                           \
    __declspec(property(get = get_y)) unsigned y;                                                           \
    __declspec(property(get = get_z)) unsigned z;                                                           \
    WHET_DEVICE unsigned get_x() { return __nvvm_read_ptx_sreg_##special##_x(); }                           \
    WHET_DEVICE unsigned get_y() { return __nvvm_read_ptx_sreg_##special##_y(); }                           \
    WHET_DEVICE unsigned get_z() { return __nvvm_read_ptx_sreg_##special##_z(); }                           \
    __device__ WHET_INLINE operator uint3() const { return make_uint3(get_x(), get_y(), get_z()); }         \
    __device__ WHET_INLINE operator dim3() const { return dim3(get_x(), get_y(), get_z()); }                \
  };                                                                                                        \
  static const __device__ whet_##name name = {};

WHET_REGISTER(threadIdx, tid)
WHET_REGISTER(blockIdx, ctaid)
WHET_REGISTER(blockDim, ntid)
WHET_REGISTER(gridDim, nctaid)
#undef WHET_REGISTER

static const __device__ int warpSize = 32;

// Naming the intrinsics, where clang's builtins come and go, suits every release.
// __syncthreads is built in.
__device__ int __syncthreads_count(int predicate) __asm__("llvm.nvvm.barrier0.popc");
__device__ unsigned __activemask() __asm__("llvm.nvvm.activemask");
__device__ void whet_sync_warp(unsigned members) __asm__("llvm.nvvm.bar.warp.sync");
__device__ unsigned whet_ballot(unsigned members, bool vote) __asm__("llvm.nvvm.vote.ballot.sync");
__device__ unsigned whet_match(unsigned members, unsigned value) __asm__("llvm.nvvm.match.any.sync.i32");

WHET_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
WHET_DEVICE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
WHET_DEVICE void __syncwarp(unsigned members = ~0u) { whet_sync_warp(members); }
WHET_DEVICE void __trap() { __builtin_trap(); }
WHET_DEVICE void __nanosleep(unsigned) {}

// A block's threads share one thread of the host, so only the compiler could reorder their accesses.
WHET_DEVICE void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
WHET_DEVICE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
WHET_DEVICE void __threadfence_system() { __threadfence(); }

WHET_DEVICE unsigned __ballot_sync(unsigned members, int predicate) { return whet_ballot(members, predicate); }
WHET_DEVICE int __any_sync(unsigned members, int predicate) { return whet_ballot(members, predicate) != 0; }
WHET_DEVICE int __all_sync(unsigned members, int predicate) { return whet_ballot(members, !predicate) == 0; }
WHET_DEVICE int __uni_sync(unsigned members, int predicate) { return __all_sync(members, predicate) | !__any_sync(members, predicate); }
WHET_DEVICE unsigned __ballot(int predicate) { return __ballot_sync(__activemask(), predicate); }
WHET_DEVICE int __any(int predicate) { return __any_sync(__activemask(), predicate); }
WHET_DEVICE int __all(int predicate) { return __all_sync(__activemask(), predicate); }

// The 32-bit words of a value.
template <class T> union whet_words {
  T value;
  unsigned words[sizeof(T) / 4];
};

#define WHET_EACH_TYPE(define, ...) \
  define(int, __VA_ARGS__) define(unsigned, __VA_ARGS__) define(long, __VA_ARGS__) define(unsigned long, __VA_ARGS__) \
  define(long long, __VA_ARGS__) define(unsigned long long, __VA_ARGS__) define(float, __VA_ARGS__) define(double, __VA_ARGS__)

#define WHET_SHUFFLE_OF(T, name, mode, Operand, limit)                                          \
  WHET_DEVICE T name##_sync(unsigned members, T value, Operand operand, int width = warpSize) { \
    whet_words<T> parts = {value};                                                              \
    int control = (warpSize - width) << 8 | limit;                                              \
    parts.words[0] = whet_shuffle_##mode(members, parts.words[0], operand, control);            \
    if (sizeof(T) > 4)                                                                          \
      parts.words[sizeof(T) / 8] = whet_shuffle_##mode(members, parts.words[sizeof(T) / 8], operand, control); \
    return parts.value;                                                                         \
  }                                                                                             \
  WHET_DEVICE T name(T value, Operand operand, int width = warpSize) { return name##_sync(__activemask(), value, operand, width); }

#define WHET_SHUFFLE(name, mode, Operand, limit)                                                                   \
  __device__ unsigned whet_shuffle_##mode(unsigned, unsigned, int, int) __asm__("llvm.nvvm.shfl.sync." #mode ".i32"); \
  WHET_EACH_TYPE(WHET_SHUFFLE_OF, name, mode, Operand, limit)

WHET_SHUFFLE(__shfl, idx, int, 31)
WHET_SHUFFLE(__shfl_up, up, unsigned, 0)
WHET_SHUFFLE(__shfl_down, down, unsigned, 31)
WHET_SHUFFLE(__shfl_xor, bfly, int, 31)

#define WHET_MATCH_OF(T, any, all)                                                          \
  WHET_DEVICE unsigned any(unsigned members, T value) {                                     \
    whet_words<T> parts = {value};                                                          \
    unsigned same = whet_match(members, parts.words[0]);                                    \
    return sizeof(T) > 4 ? same & whet_match(members, parts.words[sizeof(T) / 8]) : same;   \
  }                                                                                         \
  WHET_DEVICE unsigned all(unsigned members, T value, int *agree) {                         \
    unsigned same = any(members, value);                                                    \
    *agree = same == whet_ballot(members, true);                                            \
    return *agree ? members : 0;                                                            \
  }

WHET_EACH_TYPE(WHET_MATCH_OF, __match_any_sync, __match_all_sync)

#define WHET_REDUCE(name, T, operation)                                                    \
  __device__ T whet_reduce_##operation(T, unsigned) __asm__("llvm.nvvm.redux.sync." #operation); \
  WHET_DEVICE T __reduce_##name##_sync(unsigned members, T value) { return whet_reduce_##operation(value, members); }

WHET_REDUCE(add, unsigned, add)
WHET_REDUCE(min, unsigned, umin)
WHET_REDUCE(max, unsigned, umax)
WHET_REDUCE(min, int, min)
WHET_REDUCE(max, int, max)
WHET_REDUCE(and, unsigned, and)
WHET_REDUCE(or, unsigned, or)
WHET_REDUCE(xor, unsigned, xor)
WHET_DEVICE int __reduce_add_sync(unsigned members, int value) { return whet_reduce_add(value, members); }

#undef WHET_EACH_TYPE
#undef WHET_SHUFFLE_OF
#undef WHET_SHUFFLE
#undef WHET_MATCH_OF
#undef WHET_REDUCE
