#include "backends/sim/specification.h"

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "backends/base/error.h"

namespace cnum::sim {

Index pes_in(std::span<const Index> sides) {
  return std::reduce(sides.begin(), sides.end(), Index{1}, std::multiplies());
}

Index Specification::pes() const { return pes_in(sides); }

Grid Specification::grid() const {
  const Index rows = pes_in(std::span(sides).first(sides.size() / 2));
  return {rows, pes() / rows};
}

std::optional<Index> Specification::local_bits() const {
  if (!registers) return std::nullopt;
  return *registers + (analogue ? Index{word_bits} * (analogue->registers - 1) : 0);
}

double Specification::price(const Price& price, const Operands& operands) const {
  Index diameter = 0;
  for (const Index side : sides) diameter += side / 2;
  const auto whole = static_cast<std::uint64_t>(std::abs(operands.whole));
  const int signed_digits = std::popcount(3 * whole ^ whole);  // The fewest, if each may be 1 or -1.
  const std::array<Index, Price::kOperands.size()> numbers{
      operands.bits,          operands.other_bits, std::popcount(whole), signed_digits, operands.down, operands.right,
      operands.wraps ? 1 : 0, operands.grid.rows,  operands.grid.cols,   pes(),         diameter};
  std::array<double, numbers.size()> inputs{};
  std::ranges::copy(numbers, inputs.begin());
  std::vector<double> values;
  minivm::evaluate(price.formula, inputs, values);
  const double result = values[price.formula.results.front()];
  if (result >= 0 && result <= kLargestSetting) return result;
  std::string where;
  for (const minivm::Node& node : price.formula.nodes) {
    if (node.opcode != minivm::Opcode::input) continue;
    where +=
        fmt::format("{} {} = {}", where.empty() ? " where" : ",", Price::kOperands[node.index], numbers[node.index]);
  }
  throw Error(fmt::format("{} must be from 0 to {:g}, but is {:g}{}", price.origin, kLargestSetting, result, where));
}

}  // namespace cnum::sim
