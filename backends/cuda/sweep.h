// A MiniVM program made ready for the device, to be run over arrays any number of times.
#pragma once

#include <vector>

#include "backends/cuda/context.h"

namespace cnum::cuda {

class Sweep {
 public:
  // The map may have several results. Its inputs are not kept.
  Sweep(Context& context, const Map& map, Ending ending, bool contracts = false);

  // For Ending::store: an array for each result. `status` may ask whether they are finite.
  std::vector<std::shared_ptr<DeviceArray>> map(const std::vector<ArrayPtr>& inputs,
                                                const StatusRequest& status = {}) const;
  // For Ending::fold.
  double reduce(const std::vector<ArrayPtr>& inputs, Reduction reduction) const;

 private:
  struct ReadyPass {
    Margin margin;
    std::vector<Access> planes;
    Uploaded<decltype(Interpret::code)> code;
    Uploaded<Weights> weights;
    int slots;
    Tiling tiling;
    Launch launch;
    std::size_t scratch_bytes = 0;
    std::size_t last_reader = 0;  // Of the value that it stores.
  };

  ReadyPass prepare(const Pass& pass, const minivm::Parameters& parameters) const;
  // `last` holds what only the last pass is given.
  void run(const std::vector<ArrayPtr>& inputs, const std::vector<ArrayPtr>& results, const Interpret& last) const;

  Context& context_;
  Shape shape_;
  Precision precision_;
  Boundary boundary_;
  std::size_t results_;
  std::vector<ReadyPass> passes_;
};

}  // namespace cnum::cuda
