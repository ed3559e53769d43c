#pragma once

#include <span>

#include "backends/cpu/geometry.h"
#include "backends/cpu/host_array.h"
#include "backends/interface/backend.h"

namespace cnum::cpu {

// A run whose image may be a window of a larger one, and is then wrong near the halo until its owner mends that.
class PartRun : public Run {
 public:
  // From now on, settled() looks only at these cells. It is for networks in which a cell reads a neighbour.
  virtual void settle_within(const Rect& area) = 0;

  // These two are for coupled networks. step() is advance() with no check, and after it the states may be written.
  virtual void step(std::int64_t steps) { advance(steps); }
  virtual std::span<const std::shared_ptr<HostArray>> layers() const { return {}; }
};

}  // namespace cnum::cpu
