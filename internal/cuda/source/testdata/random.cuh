// What the random kernels start and finish with, and the host code that prints a checksum of each launch.
#include <stdio.h>

const int MAX_THREADS = 128, BLOCKS = 3, INPUTS = 4096;

struct Memory {
  unsigned words[INPUTS + 256 * BLOCKS], results[MAX_THREADS * BLOCKS], sums[8], count, most;
  unsigned short shorts[MAX_THREADS * BLOCKS];
  unsigned char bytes[INPUTS];
  double reals[INPUTS];
};

__device__ inline unsigned row_start() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x; }

#define START                                                                    \
  unsigned g = blockIdx.x * MAX_THREADS + t, a = in[g], b = t, c = u, w = u + 1; \
  unsigned k = t - 9, local[4] = {a, 1, 2, t};                                   \
  const unsigned *p = in + (int)g
#define FINISH m->results[g] = a + 3 * b + 5 * c + 7 * k + local[a % 4] + *p

void test(const char *name, void (*kernel)(Memory *, const unsigned *, unsigned)) {
  const dim3 shapes[] = {dim3(128), dim3(75), dim3(32, 2, 2), dim3(20, 3), dim3(1)};
  unsigned u = 0, random = 1, *in;
  Memory *m;
  cudaMallocManaged(&m, sizeof *m);
  cudaMallocManaged(&in, INPUTS * sizeof *in);
  for (dim3 shape : shapes)
    for (int repeat = 0; repeat < 2; repeat++, u = (u + 3) % 7) {
      memset(m, 0, sizeof *m);
      for (int i = 0; i < INPUTS; i++) {
        random = random * 1664525 + 1013904223;
        in[i] = random >> 8, m->bytes[i] = random >> 24, m->reals[i] = random % 999 / 7.0;
      }
      kernel<<<BLOCKS, shape>>>(m, in, u);
      if (cudaDeviceSynchronize() != cudaSuccess)
        exit(1);
      unsigned checksum = 0;
      for (size_t i = 0; i < offsetof(Memory, bytes); i++)
        checksum = checksum * 31 + ((unsigned char *)m)[i];
      printf("%s, block (%u, %u, %u), u = %u: %08x\n", name, shape.x, shape.y, shape.z, u, checksum);
    }
  cudaFree(m);
  cudaFree(in);
}
