#include "vm/numerics/waves.h"

#include <algorithm>
#include <map>
#include <numbers>

namespace cnum::numerics {
namespace {

using minivm::Opcode;

// The layer's weights in a value, by rows down and columns right. It has none if it does not depend on the layer.
using LinearPart = std::map<std::pair<int, int>, double>;

// Nothing if the rate is not linear, if its weights differ from cell to cell, or if finding them would take long.
std::optional<LinearPart> linear_part_of(const minivm::Program& rate) {
  constexpr std::size_t kMostWork = 100'000;
  std::size_t work = 0;
  std::vector<LinearPart> parts;
  for (const minivm::Node& node : rate.nodes) {
    LinearPart part;
    const auto add = [&](int operand, const Tap& by) {
      const LinearPart& from = parts[node.operands[operand]];
      if ((work += from.size()) > kMostWork) return;
      for (const auto& [place, weight] : from)
        part[{place.first + by.down, place.second + by.right}] += by.weight * weight;
    };
    const auto number = [&](int operand) -> const double* {
      const minivm::Node& from = rate.nodes[node.operands[operand]];
      return from.opcode == Opcode::parameter ? &rate.parameters[from.index] : nullptr;
    };
    if (node.opcode == Opcode::input && node.index == 0) {
      part[{0, 0}] = 1;
    } else if (node.opcode == Opcode::stencil) {
      for (const Tap& tap : taps_of(rate.stencils[node.index], rate.parameters)) add(0, tap);
    } else if (node.opcode == Opcode::bounded || node.opcode == Opcode::negate) {
      add(0, {.weight = node.opcode == Opcode::negate ? -1.0 : 1.0});
    } else if (node.opcode == Opcode::add || node.opcode == Opcode::subtract) {
      add(0, {});
      add(1, {.weight = node.opcode == Opcode::subtract ? -1.0 : 1.0});
    } else if (node.opcode == Opcode::multiply && number(0) != nullptr) {
      add(1, {.weight = *number(0)});
    } else if ((node.opcode == Opcode::multiply || node.opcode == Opcode::divide) && number(1) != nullptr) {
      add(0, {.weight = node.opcode == Opcode::divide ? 1 / *number(1) : *number(1)});
    } else if (node.opcode == Opcode::select && &node == &rate.nodes.back() && parts[node.operands[0]].empty() &&
               (number(1) != nullptr || number(2) != nullptr)) {
      add(number(1) != nullptr ? 2 : 1, {});  // Like a mask, it only adds walls.
    } else if (std::ranges::any_of(std::span(node.operands).first(operand_count(node.opcode)),
                                   [&](minivm::NodeId operand) { return !parts[operand].empty(); })) {
      return std::nullopt;
    }
    if (work > kMostWork) return std::nullopt;
    parts.push_back(std::move(part));
  }
  return parts[rate.results.front()];
}

}  // namespace

std::vector<Complex> transform_of(Taps taps, const Stepping& stepping) {
  // An image of one row or column has no waves across it.
  for (Tap& tap : taps) {
    const Tap along{stepping.shape.height > 1 ? tap.down : 0, stepping.shape.width > 1 ? tap.right : 0, tap.weight};
    tap = {along.down, along.right, along == tap || stepping.boundary.kind != Boundary::Kind::fixed ? tap.weight : 0};
  }
  const Margin reach = reach_of(taps);
  const auto count_for = [](int distance) { return distance == 0 ? 0 : std::max(12, 3 * distance); };  // From 0 to pi.
  const int rows = count_for(std::max(reach.up, reach.down));
  const int cols = count_for(std::max(reach.left, reach.right));
  const auto turns_of = [](int count) {
    std::vector<Complex> turns{1};
    for (int i = 1; i < 2 * count; ++i) turns.push_back(std::polar(1.0, std::numbers::pi * i / count));
    return turns;
  };
  const std::vector<Complex> down = turns_of(rows);
  const std::vector<Complex> across = turns_of(cols);
  std::vector<Complex> transform;
  for (int col = 0; col <= cols; ++col) {
    std::vector<Complex> sums(reach.up + 1 + reach.down);
    for (const Tap& tap : taps)
      sums[tap.down + reach.up] += tap.weight * across[(tap.right + Index{2} * cols) * col % across.size()];
    for (std::size_t row = 0; row < down.size(); ++row) {
      Complex& value = transform.emplace_back();
      for (std::size_t i = 0; i < sums.size(); ++i)
        value += sums[i] * down[(i + Index{2} * rows - reach.up) * row % down.size()];
    }
  }
  return transform;
}

bool only_fades(const Dynamics& dynamics) {
  const std::optional<LinearPart> part =
      dynamics.rates.results.size() == 1 ? linear_part_of(dynamics.rates) : std::nullopt;
  if (!part) return false;
  Taps taps;
  double rounding = 0;
  for (const auto& [place, weight] : *part) {
    taps.push_back({place.first, place.second, weight});
    rounding += 1e-12 * std::abs(weight);
  }
  return std::ranges::all_of(transform_of(taps, dynamics.stepping), [&](const Complex& eigenvalue) {
    return eigenvalue.real() <= rounding && std::abs(eigenvalue.imag()) <= rounding;
  });
}

}  // namespace cnum::numerics
