// The tuned back ends: one set of SIMD kernels, run on one thread (`cpu`) or spread over cores by TBB (`mc`).
#pragma once

#include <memory>

#include "backends/interface/backend.h"

namespace cnum {

std::unique_ptr<Backend> make_cpu_backend();

// `threads` of 0 means all cores.
std::unique_ptr<Backend> make_mc_backend(int threads);

}  // namespace cnum
