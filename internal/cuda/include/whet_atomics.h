// Atomic updates. Each gives the old value, and orders no other access.

// The scopes of a block and of the system are those of the device here.
#define WHET_ATOMIC(T, name, body)                            \
  WHET_DEVICE T name(T *address, T operand) body              \
  WHET_DEVICE T name##_block(T *address, T operand) body      \
  WHET_DEVICE T name##_system(T *address, T operand) body

#define WHET_FETCH(T, name, operation) \
  WHET_ATOMIC(T, name, { return __atomic_##operation(address, operand, __ATOMIC_RELAXED); })

#define WHET_SWAP_IF(T, name)                                                                        \
  WHET_DEVICE T name(T *address, T expected, T replacement) {                                        \
    __atomic_compare_exchange_n(address, &expected, replacement, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return expected;                                                                                 \
  }

#define WHET_INTEGER_ATOMICS(T)          \
  WHET_FETCH(T, atomicAdd, fetch_add)    \
  WHET_FETCH(T, atomicSub, fetch_sub)    \
  WHET_FETCH(T, atomicAnd, fetch_and)    \
  WHET_FETCH(T, atomicOr, fetch_or)      \
  WHET_FETCH(T, atomicXor, fetch_xor)    \
  WHET_FETCH(T, atomicMin, fetch_min)    \
  WHET_FETCH(T, atomicMax, fetch_max)    \
  WHET_FETCH(T, atomicExch, exchange_n)  \
  WHET_SWAP_IF(T, atomicCAS)             \
  WHET_SWAP_IF(T, atomicCAS_block)       \
  WHET_SWAP_IF(T, atomicCAS_system)

WHET_INTEGER_ATOMICS(int)
WHET_INTEGER_ATOMICS(unsigned)
WHET_INTEGER_ATOMICS(long long)
WHET_INTEGER_ATOMICS(unsigned long long)
WHET_SWAP_IF(unsigned short, atomicCAS)

// The rest retry until no other thread has come between.
#define WHET_UPDATE(T, Bits, name, updated)                                                      \
  WHET_ATOMIC(T, name, {                                                                         \
    Bits found = __atomic_load_n((Bits *)address, __ATOMIC_RELAXED);                             \
    Bits expected;                                                                               \
    do {                                                                                         \
      expected = found;                                                                          \
      T old = __builtin_bit_cast(T, expected);                                                   \
      found = atomicCAS((Bits *)address, expected, __builtin_bit_cast(Bits, (T)(updated)));      \
    } while (found != expected);                                                                 \
    return __builtin_bit_cast(T, found);                                                         \
  })

WHET_UPDATE(float, unsigned, atomicAdd, old + operand)
WHET_UPDATE(double, unsigned long long, atomicAdd, old + operand)
WHET_UPDATE(unsigned, unsigned, atomicInc, old >= operand ? 0 : old + 1)
WHET_UPDATE(unsigned, unsigned, atomicDec, old == 0 || old > operand ? operand : old - 1)
WHET_ATOMIC(float, atomicExch, { return __builtin_bit_cast(float, atomicExch((int *)address, __builtin_bit_cast(int, operand))); })

#undef WHET_ATOMIC
#undef WHET_FETCH
#undef WHET_SWAP_IF
#undef WHET_INTEGER_ATOMICS
#undef WHET_UPDATE
