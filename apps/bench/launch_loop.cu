// A plain CUDA program, for scripts/bench-watch to run with and without `yoke watch`:
//
//     yoke-launch-loop LAUNCHES MICROSECONDS LAUNCHES_TO_A_SYNC
//
// It reads a clock after each sync, and prints the seconds that a launch took on average.
#include <cuda_runtime.h>

#include <chrono>
#include <cuda/std/chrono>
#include <iostream>
#include <string>

__global__ void last_for(cuda::std::chrono::microseconds length) {
  using Clock = cuda::std::chrono::system_clock;
  for (const auto start = Clock::now(); Clock::now() - start < length;) {
  }
}

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: yoke-launch-loop LAUNCHES MICROSECONDS LAUNCHES_TO_A_SYNC\n";
    return 2;
  }
  const int launches = std::stoi(argv[1]);
  const cuda::std::chrono::microseconds length(std::stoi(argv[2]));
  const int batch = std::stoi(argv[3]);

  last_for<<<1, 1>>>(length);
  cudaError_t result = cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  auto end = start;
  for (int done = 1; done <= launches && result == cudaSuccess; ++done) {
    last_for<<<1, 1>>>(length);
    if (done % batch != 0 && done != launches) continue;
    result = cudaDeviceSynchronize();
    end = std::chrono::steady_clock::now();
  }
  if (result != cudaSuccess) {
    std::cerr << cudaGetErrorString(result) << '\n';
    return 1;
  }
  std::cout << std::chrono::duration<double>(end - start).count() / launches << '\n';
}
