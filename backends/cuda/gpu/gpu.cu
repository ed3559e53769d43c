// A Device on the CUDA runtime. All work goes to the default stream.
#include <cuda_runtime.h>

#include <string>
#include <utility>

#include "backends/base/error.h"
#include "backends/cuda/device.h"
#include "backends/cuda/kernels/all.h"

namespace cnum::cuda {

// __grid_constant__ lets a kernel index its arguments where they lie, without a copy for each thread.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, Kernel::kBlocksPerProcessor)
    kernel(const __grid_constant__ Kernel call) {
  on_gpu::run(call, on_gpu::Thread{});
}

namespace {

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) throw Error(std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(status));
}

[[noreturn]] void refuse(const std::string& reason) {
  throw Error("the cuda back end cannot run here: " + reason + "; use -b mc");
}

void require(cudaError_t status, const std::string& meaning) {
  if (status != cudaSuccess) refuse(meaning + " (" + cudaGetErrorString(status) + ")");
}

cudaMemcpyKind kind_of(Transfer::Way way) {
  if (way == Transfer::Way::within_device) return cudaMemcpyDeviceToDevice;
  return way == Transfer::Way::to_device ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
}

class Gpu final : public Device {
 public:
  explicit Gpu(const cudaDeviceProp& card)
      : description_{"cuda", card.name, card.multiProcessorCount, card.totalGlobalMem}, most_pitch_(card.memPitch) {}

  const Description& description() const override { return description_; }

  void* allocate(std::size_t bytes) override {
    check(std::exchange(release_status_, cudaSuccess), "free memory");
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // Clears it, or the next launch would be blamed.
      return nullptr;
    }
    check(status, "allocate memory");
    return memory;
  }

  // Destructors call this, so a failure is kept for a later call to report.
  void release(void* memory, std::size_t /*bytes*/) noexcept override {
    const cudaError_t status = cudaFree(memory);
    if (status != cudaSuccess) release_status_ = status;
  }

  void copy(const Transfer& transfer) override {
    const auto& [way, to, from, row_bytes, rows, to_pitch, from_pitch] = transfer;
    if (rows > 1 && std::max(to_pitch, from_pitch) <= most_pitch_) {
      check(cudaMemcpy2D(to, to_pitch, from, from_pitch, row_bytes, rows, kind_of(way)), "copy");
      return;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      check(cudaMemcpy(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch,
                       row_bytes, kind_of(way)),
            "copy");
    }
  }

  void synchronize() override {
    check(cudaDeviceSynchronize(), "finish its work");
    check(std::exchange(release_status_, cudaSuccess), "free memory");
  }

 private:
  template <class Kernel>
  static void start_kernel(const Launch& shape, const Kernel& call) {
    kernel<Kernel><<<static_cast<unsigned>(shape.blocks), shape.threads, shape.shared_bytes>>>(call);
    check(cudaGetLastError(), "launch a kernel");
  }

  void start(const Launch& shape, const Call& call) override {
    std::visit([&](const auto& arguments) { start_kernel(shape, arguments); }, call);
  }

  Description description_;
  std::size_t most_pitch_;
  cudaError_t release_status_ = cudaSuccess;
};

}  // namespace

Device* cnum_open_gpu() {
  int driver = 0;
  require(cudaDriverGetVersion(&driver), "the NVIDIA driver does not answer");
  if (driver == 0) refuse("no NVIDIA driver is installed");
  int count = 0;
  require(cudaGetDeviceCount(&count), "the NVIDIA driver offers no GPU");
  cudaDeviceProp card{};
  require(cudaGetDeviceProperties(&card, 0), "the NVIDIA driver offers no GPU");
  cudaFuncAttributes attributes{};
  require(cudaFuncGetAttributes(&attributes, kernel<Fold>), std::string("its kernels do not load on ") + card.name);
  return new Gpu(card);
}

}  // namespace cnum::cuda
