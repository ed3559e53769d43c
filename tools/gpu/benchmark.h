// Times a dense 3 x 3 gene in f32 on a device, beside what it should be judged by.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/cuda/device.h"
#include "backends/interface/backend.h"

namespace cnum {

// The median, after one run to warm up. `work` returns when it is done.
double seconds_of(const std::function<void()>& work);

// Cell updates a second.
struct GpuSpeeds {
  int side = 0;
  double tuned = 0;
  double naive = 0;
  double copy_bound = 0;  // Of any kernel that takes one step a launch, by the speed of a copy of this size.
  double mc = 0;          // 0 if it was not measured.
};

// `mc` may be null. Throws Error if the naive and the tuned kernel do not reach the same state.
GpuSpeeds measure_gpu(const std::shared_ptr<cuda::Device>& device, Backend* mc, int side, int steps);

std::string gpu_table_heading();
std::string gpu_table_row(const GpuSpeeds& speeds);

}  // namespace cnum
