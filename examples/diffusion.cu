// Heat spreads over a plate, on CUDA's grid of threads: a stencil on tiles in
// shared memory, and a sum by warp shuffles. Temperatures are integers, so the
// sum does not depend on the order of the blocks.
#include <cstdio>
#include <utility>

constexpr int Size = 250, Tile = 16, Steps = 40;

__device__ int cell(const int *plate, int x, int y) { return plate[min(max(y, 0), Size - 1) * Size + min(max(x, 0), Size - 1)]; }

__global__ void diffuse(const int *from, int *to) {
  __shared__ int tile[Tile + 2][Tile + 2];
  int left = blockIdx.x * Tile, top = blockIdx.y * Tile;
  for (int y = threadIdx.y; y < Tile + 2; y += Tile)
    for (int x = threadIdx.x; x < Tile + 2; x += Tile)
      tile[y][x] = cell(from, left + x - 1, top + y - 1);
  __syncthreads();

  int x = threadIdx.x, y = threadIdx.y;
  if (left + x < Size && top + y < Size) {
    int around = tile[y][x + 1] + tile[y + 2][x + 1] + tile[y + 1][x] + tile[y + 1][x + 2];
    to[(top + y) * Size + left + x] = (4 * tile[y + 1][x + 1] + around) / 8;
  }
}

__global__ void add_up(const int *plate, unsigned long long *total) {
  unsigned long long sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < Size * Size; i += gridDim.x * blockDim.x)
    sum += plate[i];
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % warpSize == 0)
    atomicAdd(total, sum);
}

int main() {
  int *plate, *next;
  unsigned long long *total;
  cudaMallocManaged(&plate, Size * Size * sizeof *plate);
  cudaMallocManaged(&next, Size * Size * sizeof *next);
  cudaMallocManaged(&total, sizeof *total);
  for (int i = 0; i < Size * Size; i++)
    plate[i] = (i / Size / 50 + i % Size / 50) % 2 * 1000000;
  *total = 0;

  constexpr int Tiles = (Size + Tile - 1) / Tile;
  for (int step = 0; step < Steps; step++) {
    diffuse<<<dim3(Tiles, Tiles), dim3(Tile, Tile)>>>(plate, next);
    std::swap(plate, next);
  }
  add_up<<<8, 128>>>(plate, total);
  if (cudaError_t status = cudaDeviceSynchronize()) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    return 1;
  }
  std::printf("total heat %llu, at an edge %d\n", *total, plate[25 * Size + 50]);
}
