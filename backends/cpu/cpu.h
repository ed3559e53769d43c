// The tuned back ends: one set of SIMD kernels, run on one thread (`cpu`) or spread over cores by TBB (`mc`).
#pragma once

#include <memory>

#include "backends/interface/backend.h"

namespace cnum {

// Without `may_generate_code` all is interpreted, as on a processor that there is no generator for.
std::unique_ptr<Backend> make_cpu_backend(bool may_generate_code = true);

// `threads` of 0 means all cores.
std::unique_ptr<Backend> make_mc_backend(int threads, bool may_generate_code = true);

}  // namespace cnum
