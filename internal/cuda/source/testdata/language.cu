// Each kernel writes one int for each thread, which the host works out another way.
#include <assert.h>
#include <stdio.h>

const unsigned ALL = ~0u;
int *out;

template <class Expected> void expect(const char *name, int count, Expected expected) {
  cudaError_t status = cudaDeviceSynchronize();
  int wrong = 0;
  while (wrong < count && out[wrong] == (int)expected(wrong))
    wrong++;
  if (status != cudaSuccess || wrong < count)
    printf("%s: %s; element %d is %d\n", name, cudaGetErrorName(status), wrong, out[wrong]);
  memset(out, 0, 4096 * sizeof *out);
}

__global__ void indices(int *out) {
  dim3 size = blockDim;
  uint3 place = threadIdx;
  int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  out[block * size.x * size.y * size.z + (place.z * size.y + place.y) * size.x + place.x] = block * 1000 + place.z * 100 + place.y * 10 + place.x % 10;
}

__device__ __noinline__ int rotate(int *shared, int value, int count) {
  shared[threadIdx.x] = value;
  __syncthreads();
  value = shared[(threadIdx.x + 1) % count];
  __syncthreads();
  return value;
}

__global__ void barriers_in_calls(int *__restrict__ out, int count, int turns) {
  extern __shared__ int dynamic[];
  if (threadIdx.x >= count)
    return;
  int value = threadIdx.x;
  for (int i = 0; i < turns; i++)
    value = rotate(dynamic, value, count);
  out[threadIdx.x] = value + 1000 * __syncthreads_count(value % 2) + 100000 * (__syncthreads_and(value < count) + 2 * __syncthreads_or(value > count));
}

__global__ void last_words(int *out) {
  __shared__ int shared[40];
  if (threadIdx.x % 2) {
    shared[threadIdx.x] = threadIdx.x;
    return;
  }
  __syncthreads();
  out[threadIdx.x / 2] = shared[threadIdx.x + 1];
}

__global__ void scalar_last_words_in_loop(int *out) {
  __shared__ int left[40];
  for (int round = 0;; round++) {
    if (threadIdx.x == round) {
      left[round] = round + 5;
      return;
    }
    __syncthreads();
    out[threadIdx.x] += left[round];
  }
}

__global__ void partial_warp(int *out) {
  int t = threadIdx.y * blockDim.x + threadIdx.x;
  unsigned present = __activemask(), even = __ballot_sync(present, t % 2 == 0);
  double sum = t;
  if (t % 2 == 0)
    sum += __shfl_xor_sync(even, sum, 2) + __popc(__activemask()) * 1000;
  __syncwarp(present);
  out[t] = sum + 100000 * __popc(__match_any_sync(present, (long long)(t % 4) << 32)) + 1000000 * __reduce_max_sync(present, t);
}

__global__ void segments(int *out) {
  int t = threadIdx.x;
  out[t] = __shfl_up_sync(ALL, t, 3, 8) + 100 * __shfl_down_sync(ALL, t, 5, 16) + 10000 * __shfl_sync(ALL, t, -1, 4);
}

__global__ void scalar_two_sided_shuffle(int *out) {
  int t = threadIdx.x;
  if (t < 16)
    out[t] = __shfl_xor_sync(ALL, t, 16) * 2;
  else
    out[t + 16] = __shfl_xor_sync(ALL, -t, 16), out[t] = 7;
}

__global__ void lockstep(int *out) {
  __shared__ volatile int sums[64];
  sums[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x < 32)
    for (int step = 32; step > 0; step /= 2)
      sums[threadIdx.x] += sums[threadIdx.x + step];
  if (threadIdx.x == 0)
    out[0] = sums[0];
}

__global__ void atomics(int *out) {
  __shared__ float total;
  __shared__ int most;
  if (threadIdx.x == 0)
    total = most = 0;
  __syncthreads();
  atomicAdd(&total, 0.5f);
  atomicMax(&most, threadIdx.x);
  out[6 + atomicAdd(&out[0], 1)] = 1;
  atomicOr(&out[1], 1 << threadIdx.x % 7);
  atomicDec((unsigned *)&out[2], 999);
  atomicCAS(&out[3], 0, 9);
  __syncthreads();
  if (threadIdx.x == 0)
    atomicAdd(&out[4], (int)total), atomicSub(&out[5], most);
}

__global__ void scalar_spin_lock(int *out) {
  while (atomicCAS(&out[1], 0, 1) != 0) {
  }
  *(volatile int *)out += 1;
  __threadfence();
  atomicExch(&out[1], 0);
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void recursion(int *out) { out[threadIdx.x] = fibonacci(threadIdx.x % 8); }

__device__ int tree_sum(int *shared, int step) {
  __syncthreads();
  if (threadIdx.x < step)
    shared[threadIdx.x] += shared[threadIdx.x + step];
  return step ? 2 * tree_sum(shared, step / 2) - shared[0] : shared[0];
}

__global__ void scalar_recursive_barrier(int *out) {
  __shared__ int shared[64];
  shared[threadIdx.x] = 1;
  out[threadIdx.x] = tree_sum(shared, 32);
}

struct Shape {
  __device__ virtual int sides() const { return 0; }
};
struct Square : Shape {
  __device__ int sides() const override { return 4; }
};

__global__ void scalar_virtual_call(int *out) {
  Shape *shape = threadIdx.x % 2 ? new Square : new Shape;
  out[threadIdx.x] = shape->sides();
  delete shape;
}

struct Arguments {
  char scale;
  float4 vector;
  int table[5];
};

__constant__ int weights[3] = {1, 2, 3};
__device__ int2 pairs[50];
__managed__ int bias;

template <class T, int N> __global__ void aggregates(Arguments arguments, T *out) {
  int t = threadIdx.x;
  T squares[N] = {};
  for (int i = 0; i < t % N; i++)
    squares[i] = i * i;
  arguments.table[t % 5] += t;
  pairs[t] = make_int2(t, weights[t % 3]);
  __syncthreads();
  int2 other = pairs[49 - t];
  out[t] = squares[t % 3] + arguments.table[2] + arguments.scale * arguments.vector.w + other.x * other.y + bias;
}

__host__ __device__ float formula(float x) { return sqrtf(x) * expf(x / 50) + floor(x / 3) + pow(x, 2) + fminf(x, 7) + abs(3 - (int)x); }

__global__ void math(int *out) {
  float x = threadIdx.x;
  assert(__float2int_rn(2.5f) == 2 && __float2int_rz(x * 1e30f + 1e30f) == INT_MAX && __float2uint_rd(-x) == 0 && rsqrtf(4) == 0.5f);
  assert(sinpif(x) == 0 && cospi(2.0 * x + 1) == -1 && __clz(threadIdx.x | 64) == 25 && __mul24(-3, 5) == -15 && max(x, -1.0) == x);
  assert(__byte_perm(0x33221100, 0x77665544, 0x7204) == 0x77220044 && __brev(1) == 1u << 31 && __umul64hi(ALL * 2ull, 1ull << 63) == ALL);
  out[threadIdx.x] = __float_as_int(formula(x));
}

// The 8-bit index wraps between two lanes of a vector, as a 32-bit one may.
__global__ void wrapping(int *out, unsigned char shift) { out[(unsigned char)(threadIdx.x + shift)] = threadIdx.x; }

__global__ void speak() {
  printf("%d: %5.2f %s %lld%%\n", threadIdx.x, threadIdx.x / 4.0f, threadIdx.x ? "yes" : "no", 1ll << 40);
  printf("%*c|\n", threadIdx.x + 1, 'a' + threadIdx.x);
}

int main() {
  cudaMallocManaged(&out, 4096 * sizeof *out);
  memset(out, 0, 4096 * sizeof *out);

  indices<<<dim3(2, 3, 2), dim3(19, 3, 2)>>>(out);
  expect("indices", 12 * 114, [](int i) { return i / 114 * 1000 + i % 114 / 57 * 100 + i % 57 / 19 * 10 + i % 19 % 10; });
  barriers_in_calls<<<1, 100, 70 * sizeof(int)>>>(out, 70, 5);
  expect("barriers in calls", 100, [](int i) { return i < 70 ? (i + 5) % 70 + 135000 : 0; });
  last_words<<<1, 40>>>(out);
  expect("last words", 20, [](int i) { return 2 * i + 1; });
  scalar_last_words_in_loop<<<1, 40>>>(out);
  expect("last words in a loop", 40, [](int i) { return i * (i - 1) / 2 + 5 * i; });
  for (dim3 shape : {dim3(44), dim3(11, 4)}) {
    partial_warp<<<1, shape>>>(out);
    expect("partial warp", 44, [](int i) {
      int lanes = i < 32 ? 32 : 12;
      return i + (i % 2 ? 0 : (i ^ 2) + lanes / 2 * 1000) + 100000 * (lanes / 4) + 1000000 * (i < 32 ? 31 : 43);
    });
  }
  segments<<<1, 64>>>(out);
  expect("segments", 64, [](int i) { return (i % 8 < 3 ? i : i - 3) + 100 * (i % 16 < 11 ? i + 5 : i) + 10000 * (i | 3); });
  scalar_two_sided_shuffle<<<1, 32>>>(out);
  expect("two-sided shuffle", 48, [](int i) { return i < 16 ? -2 * (i + 16) : i < 32 ? 7 : i - 32; });
  lockstep<<<1, 64>>>(out);
  expect("lockstep", 1, [](int) { return 63 * 32; });
  atomics<<<4, 50>>>(out);
  expect("atomics", 206, [](int i) { return i > 5 ? 1 : (int[]){200, 127, 800, 9, 100, -196}[i]; });
  scalar_spin_lock<<<3, 70>>>(out);
  expect("spin lock", 1, [](int) { return 210; });
  recursion<<<1, 20>>>(out);
  expect("recursion", 20, [](int i) { return (int[]){0, 1, 1, 2, 3, 5, 8, 13}[i % 8]; });
  scalar_recursive_barrier<<<1, 64>>>(out);
  expect("recursive barrier", 64, [](int) { return 64; });
  scalar_virtual_call<<<1, 10>>>(out);
  expect("virtual call", 10, [](int i) { return i % 2 * 4; });

  int last = 5;
  cudaMemcpyToSymbol(weights, &last, sizeof last, 2 * sizeof last);
  bias = 1000;
  aggregates<int, 6><<<1, 50>>>({3, make_float4(1, 2, 3, 4), {0, 0, 20}}, out);
  expect("aggregates", 50, [](int i) {
    return (i % 3 < i % 6 ? i % 3 * (i % 3) : 0) + 20 + (i % 5 == 2 ? i : 0) + 12 + (49 - i) * (int[]){1, 2, 5}[(49 - i) % 3] + 1000;
  });
  math<<<1, 60>>>(out);
  expect("math", 60, [](int i) { return __builtin_bit_cast(int, formula(i)); });
  wrapping<<<1, 256>>>(out, 5);
  expect("wrapping", 256, [](int i) { return (i - 5) & 255; });
  speak<<<1, 2>>>();
  return cudaDeviceSynchronize();
}
