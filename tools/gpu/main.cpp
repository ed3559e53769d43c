#include <algorithm>
#include <iostream>

#include "backends/cpu/cpu.h"
#include "backends/cuda/cuda.h"
#include "tools/gpu/benchmark.h"
#include "tools/gpu/speed_sign.h"

int main() {
  try {
    const std::shared_ptr<cnum::cuda::Device> gpu = cnum::cuda::open_gpu(0, 0);
    std::unique_ptr<cnum::Backend> mc;
#ifdef CNUM_HAS_MC
    mc = cnum::make_mc_backend(0);
#endif
    std::cout << gpu->description().model << '\n' << cnum::gpu_table_heading();
    for (const int side : {256, 1024, 4096, 16384}) {
      const int steps = std::min(1024, 1024 * 1024 / side);
      std::cout << cnum::gpu_table_row(cnum::measure_gpu(gpu, mc.get(), side, steps)) << std::flush;
    }
    std::cout << "Speed-sign network, 1280 x 720, f32\n";
    const std::unique_ptr<cnum::Backend> cuda = cnum::make_cuda_backend(gpu);
    for (cnum::Backend* backend : {cuda.get(), mc.get()}) {
      if (backend == nullptr) continue;
      std::cout << cnum::frame_time_row(backend->name(), cnum::measure_speed_sign(*backend, {720, 1280}));
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
