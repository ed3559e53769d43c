#include "backends/ir/layers.h"

#include <algorithm>

namespace cnum {

std::span<const double> Convolution::kernel(Index output, Index member) const {
  const Index taps = rows.size * cols.size;
  return std::span(weights).subspan((output * inputs_per_group() + member) * taps, taps);
}

bool Convolution::connects(Index output, Index member) const {
  return std::ranges::any_of(kernel(output, member), [&](double weight) { return round_to(precision, weight) != 0; });
}

Shape Convolution::result_shape(const Shape& input) const {
  return {rows.positions(input.height), cols.positions(input.width), input.channels / inputs * outputs, input.filters};
}

}  // namespace cnum
