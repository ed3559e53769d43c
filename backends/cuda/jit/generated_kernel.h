#pragma once

#include "backends/cuda/context.h"

namespace cnum::cuda {

// A kernel that is compiled once it has enough work. Until it is ready the caller does that work in another way, which
// must give the same bits: when the change comes depends on the clock.
class GeneratedKernel {
 public:
  GeneratedKernel(Context& context, KernelVersions versions) : context_(context), versions_(std::move(versions)) {}

  // The kernel, or null. `seconds` is how long the other way would take on a GPU for all the work that has come up
  // since the last call. A compiler starts when the sum of those passes the device's patience.
  const Kernel* ready(double seconds);
  // Which of the versions the kernel is.
  int version() const { return version_; }

 private:
  Context& context_;
  KernelVersions versions_;  // Empty once the compiler has started.
  double seconds_ = 0;
  std::shared_future<CompiledKernel> job_;
  std::unique_ptr<Kernel> kernel_;
  int version_ = 0;
};

}  // namespace cnum::cuda
