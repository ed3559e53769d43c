// How images are cut into the tiles that blocks work on.
#pragma once

#include <cstdint>

#include "backends/cuda/device.h"

namespace cnum::cuda {

// The tiling of an image and `margin` by blocks of `threads` that reads least, if each tile reads `reach` around it.
Tiling tiling_of(const Shape& shape, const Margin& margin, int threads, const Margin& reach = {1, 1, 1, 1});

// Chooses the kernel, the tiles and the steps a launch for an Euler gene of radius 1 or 2.
class StepTiling {
 public:
  // The quickest way to take `steps`, by an estimate of the time on `processors`.
  StepTiling(const Stepping& stepping, int radius, std::int64_t steps, int processors);

  int most_steps() const { return most_steps_; }

  // Fills in the axes of `arguments`, to suit its steps and its status.
  void launch(Device& device, TileArguments arguments) const;

 private:
  Axis axis(Index size, int side, int alignment, int rates) const;
  double cycles(bool wide, int steps_a_launch, std::int64_t steps, int processors) const;

  const Stepping& stepping_;
  int radius_;
  bool wide_ = false;
  int most_steps_ = 1;
};

}  // namespace cnum::cuda
