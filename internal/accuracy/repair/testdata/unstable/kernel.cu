// A kernel, a device function, and a long sum in each thread.
#include <cstdio>

__device__ float versine(float angle) { return 1.0f - cosf(angle); }

__global__ void deflect(const float *angles, float *drops, float *totals, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    drops[i] = versine(angles[i]) + logf(1.0f + angles[i] * angles[i]);
    float total = 0.0f;
    for (int k = 0; k < 50000; k++) total += angles[i];
    totals[i] = total;
}

int main() {
    const int n = 100;
    float angles[n], drops[n], totals[n], *device;
    for (int i = 0; i < n; i++) angles[i] = 1e-5f * (i + 1);
    cudaMalloc(&device, 3 * sizeof angles);
    cudaMemcpy(device, angles, sizeof angles, cudaMemcpyHostToDevice);
    deflect<<<2, 64>>>(device, device + n, device + 2 * n, n);
    cudaMemcpy(drops, device + n, sizeof drops, cudaMemcpyDeviceToHost);
    cudaMemcpy(totals, device + 2 * n, sizeof totals, cudaMemcpyDeviceToHost);
    double drop = 0, total = 0;
    for (int i = 0; i < n; i++) drop += drops[i], total += totals[i];
    printf("%.9g\n%.9g\n", drop, total);
}
