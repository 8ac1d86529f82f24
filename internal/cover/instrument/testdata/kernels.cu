// calls: _Z4halfi 2991, _Z6unusedi 0, _Z6factori 2400, _Z4scanPii 3072, _Z5neverPi 0, _Z4lockPi 64, main 1
__host__ __device__ int half(int x) { return x & 1 ? x : x / 2; } //= 2991 [1496 1495]
__device__ int unused(int x) { return x; }    //= 0

__device__ int factor(int n) {                //= 2400
  return n < 2 ? 1 : n * factor(n - 1);       //= 2400 [1200 1200]
}

__global__ void scan(int *out, int n) {       //= 3072
  __shared__ int tile[256];
  int i = blockIdx.x * blockDim.x + threadIdx.x; //= 3072
  if (i >= n)                                 //= 3072 [82 2990]
    return;                                   //= 82
  tile[threadIdx.x] = half(i);                //= 2990
  __syncthreads();                            //= 2990
  int sum = 0;                                //= 2990
  for (int j = 0; j < i % 5; j++) {           //= 8372 [5980 2392]
    if (j == 3)                               //= 5980 [598 5382]
      break;                                  //= 598
    sum += tile[j];                           //= 5382
  }
  if (i < 1200)                               //= 2990 [1200 1790]
    sum += factor(i % 3 + 1);                 //= 1200
  if (i % 10 == 0 || n > 0)                   //= 2990 [299 2691] [2691 0]
    sum++;                                    //= 2990
  if (i % 10 == 0 && n > 0)                   //= 2990 [299 2691] [299 0]
    sum = 1;                                  //= 299
  else
    sum = 2;                                  //= 2691
  out[i] = sum;                               //= 2990
}

__global__ void never(int *out) { *out = 1; } //= 0

// Its threads run one at a time.
__global__ void lock(int *word) {             //= 64
  while (atomicCAS(word, 0, 1)) {} // LCOV_EXCL_LINE
  word[1] += threadIdx.x < 8 ? 1 : 2;         //= 64 [16 48]
  atomicExch(word, 0);                        //= 64
}

int main() {                                  //= 1
  int *out;
  cudaMalloc(&out, 3072 * sizeof *out);       //= 1
  scan<<<12, 256>>>(out, 2990);               //= 1
  cudaMemset(out, 0, 8);                      //= 1
  lock<<<2, 32>>>(out);                       //= 1
  return cudaDeviceSynchronize() + half(1) - 1; //= 1
}
