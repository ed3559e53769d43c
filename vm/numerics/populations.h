// A population is a layer whose rate vanishes with it, and depends on something else that evolves. It can die down to
// almost nothing and grow again, and its error then grows with it. So that is judged by its size, and not by its range.
#pragma once

#include "vm/numerics/network.h"

namespace cnum::numerics {

class Populations {
 public:
  explicit Populations(const Network& network);

  // Whether one of them would be lost in f32 on the way from the network's state to `layers`.
  bool would_underflow(const Arrays& layers) const;
  // A layer's errors on the way to `end`, enlarged wherever it is a population that is far smaller than `scale`.
  ArrayPtr weighed(int layer, const ArrayPtr& end, const ArrayPtr& errors, double scale) const;

 private:
  enum class Kind : std::uint8_t {
    none,
    cells,  // Each cell is one.
    whole,  // Its neighbours feed each cell, so only the layer as a whole can die down.
  };

  Kind kind_of(int layer) const;

  const Network& network_;
  std::vector<Kind> kinds_;
};

}  // namespace cnum::numerics
