#include "backends/ir/operations.h"

#include <cmath>
#include <numbers>

#include "backends/base/error.h"
#include "backends/base/exact.h"

namespace cnum {

void Labelling::check_count(Index regions) const {
  if (regions <= exact_limit(input->precision())) return;
  throw Error("there are " + std::to_string(regions) + " regions, more than f32 can number; use --precision f64");
}

const std::vector<Voting::Normal>& Voting::normals() {
  static const std::vector<Normal> all = [] {
    std::vector<Normal> list;
    for (Index degrees = 0; degrees < kAngles; ++degrees) {
      const double angle = static_cast<double>(degrees) * (std::numbers::pi / 180);
      list.push_back({std::cos(angle), std::sin(angle)});
    }
    return list;
  }();
  return all;
}

Index Voting::middle() const {
  return static_cast<Index>(std::ceil(std::hypot(input->shape().height, input->shape().width)));
}

}  // namespace cnum
