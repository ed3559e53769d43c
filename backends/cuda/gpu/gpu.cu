// A Device on the CUDA runtime. All work goes to the default stream.
#include <cuda_runtime.h>

#include <string>
#include <utility>

#include "backends/base/error.h"
#include "backends/base/module.h"
#include "backends/cuda/device.h"
#include "backends/cuda/gpu/driver.h"
#include "backends/cuda/kernels/all.h"

namespace cnum::cuda {

// __grid_constant__ lets a kernel index its arguments where they lie, without a copy for each thread.
template <class Arguments>
__global__ void __launch_bounds__(Arguments::kThreads, Arguments::kBlocksPerProcessor)
    kernel(const __grid_constant__ Arguments call) {
  on_gpu::run(call, on_gpu::Thread{});
}

namespace {

[[noreturn]] void refuse(const std::string& reason) {
  throw Error("the cuda back end cannot run here: " + reason + "; use the CPUs, with -b mc or -b mpi");
}

void require(cudaError_t status, const std::string& meaning) {
  if (status != cudaSuccess) refuse(meaning + " (" + cudaGetErrorString(status) + ")");
}

cudaMemcpyKind kind_of(Transfer::Way way) {
  if (way == Transfer::Way::within_device) return cudaMemcpyDeviceToDevice;
  return way == Transfer::Way::to_device ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
}

bool is_pageable(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory), "copy");
  return attributes.type == cudaMemoryTypeUnregistered;
}

class Module final : public Kernel {
 public:
  Module(int card, const std::string& code) : card_(card) {
    check(CNUM_DRIVER(cuModuleLoadData)(&module_, code.c_str()), "load a kernel");
  }

  ~Module() override {
    try {
      const OnCard on(card_);
      cudaDeviceSynchronize();  // Launches of it may still be queued.
      CNUM_DRIVER(cuModuleUnload)(module_);
    } catch (const Error&) {  // The card is lost, and the module with it.
    }
  }

  CUmodule handle() const { return module_; }

  CUfunction function = nullptr;

 private:
  int card_;
  CUmodule module_ = nullptr;
};

class Gpu final : public Device {
 public:
  Gpu(int number, const cudaDeviceProp& card, double patience)
      : description_{"cuda",
                     card.name,
                     card.multiProcessorCount,
                     card.totalGlobalMem,
                     10 * card.major + card.minor,
                     card.sharedMemPerBlockOptin,
                     patience},
        card_(number),
        most_pitch_(card.memPitch),
        can_cooperate_(card.cooperativeLaunch != 0) {}

  const Description& description() const override { return description_; }

  void* allocate(std::size_t bytes) override {
    const OnCard on(card_);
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
    try {
      const OnCard on(card_);
      const cudaError_t status = cudaFree(memory);
      if (status != cudaSuccess) release_status_ = status;
    } catch (const Error&) {
      release_status_ = cudaErrorInvalidDevice;
    }
  }

  // An asynchronous copy from pageable memory returns once it has been staged, so only a download waits for the card.
  // Memory that the caller has pinned is not staged, and must wait too.
  void copy(const Transfer& transfer) override {
    const OnCard on(card_);
    const auto& [way, to, from, row_bytes, rows, to_pitch, from_pitch] = transfer;
    if (rows > 1 && std::max(to_pitch, from_pitch) <= most_pitch_) {
      check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows, kind_of(way)), "copy");
    } else {
      for (std::size_t row = 0; row < rows; ++row) {
        check(cudaMemcpyAsync(static_cast<char*>(to) + row * to_pitch,
                              static_cast<const char*>(from) + row * from_pitch, row_bytes, kind_of(way)),
              "copy");
      }
    }
    const bool waits = way == Transfer::Way::to_host || (way == Transfer::Way::to_device && !is_pageable(from));
    if (waits) check(cudaStreamSynchronize(nullptr), "copy");
  }

  void clear(void* memory, std::size_t bytes) override {
    const OnCard on(card_);
    check(cudaMemsetAsync(memory, 0, bytes), "clear memory");
  }

  std::unique_ptr<Kernel> load(const std::string& code, int threads, std::size_t shared_bytes) override {
    const OnCard on(card_);
    auto loaded = std::make_unique<Module>(card_, code);
    check(CNUM_DRIVER(cuModuleGetFunction)(&loaded->function, loaded->handle(), "cnum_kernel"), "find a kernel");
    check(CNUM_DRIVER(cuFuncSetAttribute)(loaded->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                          static_cast<int>(shared_bytes)),
          "give a kernel its shared memory");
    int blocks = 0;
    check(CNUM_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, loaded->function, threads, shared_bytes),
          "size a kernel");
    loaded->threads = threads;
    loaded->shared_bytes = shared_bytes;
    loaded->resident_blocks = can_cooperate_ ? Index{blocks} * description_.processors : 0;
    return loaded;
  }

  std::unique_ptr<Transforms> plan_transforms(const TransformSize& size) override {
    return std::unique_ptr<Transforms>(CNUM_IN_MODULE("cnum_cufft", cnum_plan_cufft)(card_, size));
  }

  void synchronize() override {
    const OnCard on(card_);
    check(cudaDeviceSynchronize(), "finish its work");
    check(std::exchange(release_status_, cudaSuccess), "free memory");
  }

 private:
  template <class Arguments>
  static void start_kernel(const Launch& shape, const Arguments& call) {
    kernel<Arguments><<<static_cast<unsigned>(shape.blocks), shape.threads, shape.shared_bytes>>>(call);
    check(cudaGetLastError(), "launch a kernel");
  }

  void start(const Launch& shape, const Call& call) override {
    const OnCard on(card_);
    std::visit([&](const auto& arguments) { start_kernel(shape, arguments); }, call);
  }

  void start(const Kernel& loaded, Index blocks, std::span<const std::byte> arguments, Blocks kind) override {
    const OnCard on(card_);
    const CUfunction function = static_cast<const Module&>(loaded).function;
    const auto grid = static_cast<unsigned>(blocks);
    const auto shared = static_cast<unsigned>(loaded.shared_bytes);
    void* only = const_cast<std::byte*>(arguments.data());
    check(
        kind == Blocks::cooperative
            ? CNUM_DRIVER(cuLaunchCooperativeKernel)(function, grid, 1, 1, loaded.threads, 1, 1, shared, nullptr, &only)
            : CNUM_DRIVER(cuLaunchKernel)(function, grid, 1, 1, loaded.threads, 1, 1, shared, nullptr, &only, nullptr),
        "launch a kernel");
  }

  Description description_;
  int card_;
  std::size_t most_pitch_;
  bool can_cooperate_;
  cudaError_t release_status_ = cudaSuccess;
};

}  // namespace

int cnum_count_gpus() {
  int driver = 0;
  require(cudaDriverGetVersion(&driver), "the NVIDIA driver does not answer");
  if (driver == 0) refuse("no NVIDIA driver is installed");
  int count = 0;
  require(cudaGetDeviceCount(&count), "the NVIDIA driver offers no GPU");
  return count;
}

Device* cnum_open_gpu(int number, double patience) {
  const int count = cnum_count_gpus();
  if (number < 0 || number >= count) {
    throw Error("there is no GPU " + std::to_string(number) + ": this machine has " + std::to_string(count) +
                ", and they count from 0");
  }
  cudaDeviceProp card{};
  require(cudaGetDeviceProperties(&card, number), "the NVIDIA driver offers no GPU");
  const OnCard on(number);
  cudaFuncAttributes attributes{};
  require(cudaFuncGetAttributes(&attributes, kernel<Fold>), std::string("its kernels do not load on ") + card.name);
  return new Gpu(number, card, patience);
}

}  // namespace cnum::cuda
