// The kernels' options must make nvcc complain of this: it keeps 96 values, and has 64 registers.
__global__ void __launch_bounds__(1024, 1) crowded(float* cells, int rounds) {
  constexpr int kCount = 96;
  float values[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] = cells[i + threadIdx.x];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] *= values[(i + 1) % kCount];
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) cells[i + threadIdx.x] = values[i];
}
