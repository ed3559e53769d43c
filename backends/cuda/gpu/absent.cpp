// Stands in for gpu.cu in a build without nvcc.
#include "backends/base/error.h"
#include "backends/cuda/device.h"

namespace cnum::cuda {
namespace {

[[noreturn]] void refuse() {
  throw Error(
      "this cnum was built without CUDA, which needs nvcc 12 or later and no sanitizers; use the CPUs, with -b mc or "
      "-b mpi");
}

}  // namespace

Device* cnum_open_gpu(int /*card*/, double /*patience*/) { refuse(); }
int cnum_count_gpus() { refuse(); }

}  // namespace cnum::cuda
