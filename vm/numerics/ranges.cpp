#include "vm/numerics/ranges.h"

namespace cnum::numerics {

void Ranges::include(Backend& backend, std::span<const ArrayPtr> layers) {
  resize(layers.size());
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const ArrayPtr& array = layers[layer];
    const Map cells{array->shape(), array->precision(), minivm::unary(minivm::Opcode::input), {array}};
    Range& range = (*this)[layer];
    range = {std::min(range.least, backend.reduce(cells, Reduction::min)),
             std::max(range.most, backend.reduce(cells, Reduction::max))};
  }
}

double Ranges::magnitude() const {
  double most = 0;
  for (const Range& range : *this) most = std::max(most, range.magnitude());
  return most;
}

}  // namespace cnum::numerics
