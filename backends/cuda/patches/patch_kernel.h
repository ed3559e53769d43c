// The generated kernel for one Step, which all its runs share.
#pragma once

#include "backends/cuda/jit/generated_kernel.h"
#include "backends/cuda/patches/findings.h"
#include "backends/cuda/patches/layout.h"

namespace cnum::cuda {

class PatchKernel {
 public:
  // What the last launch is to find out.
  struct Questions {
    bool extremes = false;
    std::optional<Rect> speed;  // Over those cells.
  };

  struct Result {
    std::vector<std::shared_ptr<DeviceArray>> layers;
    std::shared_ptr<Findings> speed;  // Null unless it has been measured.
  };

  PatchKernel(Context& context, PatchProgram program);

  // Tells that so many more steps have come up. If it is not ready, they are the interpreter's.
  bool is_ready(std::int64_t steps);

  // At least one step. `fields` have the step's precision.
  Result advance(Arrays fields, const ir::Parameters& parameters, ir::Clock clock, std::int64_t steps,
                 const Questions& questions) const;

 private:
  std::vector<std::shared_ptr<DeviceArray>> launch(const Frame& frame, Index tiles, const Arrays& fields,
                                                   const ir::Parameters& parameters) const;

  Context& context_;
  std::shared_ptr<const PatchProgram> program_;
  double seconds_a_step_;
  GeneratedKernel generated_;
  const Kernel* kernel_ = nullptr;
  Layout layout_;
};

}  // namespace cnum::cuda
