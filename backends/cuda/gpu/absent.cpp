// Stands in for gpu.cu in a build without nvcc.
#include "backends/base/error.h"
#include "backends/cuda/device.h"

cnum::cuda::Device* cnum::cuda::cnum_open_gpu() {
  throw Error("this cnum was built without CUDA, which needs nvcc 12 or later and no sanitizers; use -b mc");
}
