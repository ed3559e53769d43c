#include "backends/ir/weights.h"

#include <cfloat>
#include <cmath>
#include <numeric>

namespace cnum {

double unit_of(const Taps& taps, Precision precision) {
  double total = 0;
  for (const Tap& tap : taps) total += std::abs(tap.weight);
  if (total < FLT_MIN || total > FLT_MAX) return 0;
  const double finest = std::ldexp(1, std::ilogb(total) - (precision == Precision::f32 ? 23 : 40));
  std::int64_t bits = 0;
  for (const Tap& tap : taps) {
    const double multiple = std::abs(tap.weight) / finest;
    if (multiple != std::floor(multiple)) return 0;
    bits |= static_cast<std::int64_t>(multiple);
  }
  return finest * static_cast<double>(bits & -bits);
}

std::optional<Factors> factors_of(const Taps& taps, Precision precision) {
  const Tap& pivot = *std::ranges::max_element(taps, {}, [](const Tap& tap) { return std::abs(tap.weight); });
  Factors factors;
  auto& [column, row] = factors;
  for (const Tap& tap : taps) {
    if (tap.right == pivot.right) column.push_back({tap.down, 0, tap.weight});
    if (tap.down == pivot.down) row.push_back({0, tap.right, tap.weight});
  }
  if (pivot.weight == 0 || column.size() * row.size() != taps.size()) return std::nullopt;

  const double unit = unit_of(taps, precision);
  double divisor = pivot.weight;
  if (unit != 0) {
    std::int64_t common = 0;
    for (const Tap& tap : row) common = std::gcd(common, static_cast<std::int64_t>(tap.weight / unit));
    divisor = unit * static_cast<double>(common);
  }
  for (Tap& tap : row) tap.weight /= divisor;
  for (Tap& tap : column) tap.weight /= pivot.weight / divisor;

  // The far weights of a Gaussian that exp() made are off by several roundings.
  const double rounding = unit != 0 ? 0 : 16 * (precision == Precision::f32 ? FLT_EPSILON : DBL_EPSILON);
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const Tap& vertical = column[i / row.size()];
    const Tap& horizontal = row[i % row.size()];
    const double error = std::abs(vertical.weight * horizontal.weight - taps[i].weight);
    if (taps[i].down != vertical.down || taps[i].right != horizontal.right) return std::nullopt;
    if (error > rounding * std::abs(taps[i].weight)) return std::nullopt;
  }
  return factors;
}

}  // namespace cnum
