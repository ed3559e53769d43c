#include "backends/ir/bits/tabulated.h"

#include <algorithm>
#include <bit>

namespace cnum::ir::bits {
namespace {

using minivm::Opcode;

bool precedes(double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

bool is_small_whole(double number) { return std::abs(number) <= 1 << 16 && number == std::floor(number); }

// Whether all back ends give these very bits.
bool is_certain(Opcode opcode, double a, double b, double result) {
  switch (opcode) {
    case Opcode::exp:
    case Opcode::log:
    case Opcode::tanh:
    case Opcode::sigmoid:
    case Opcode::sin:
    case Opcode::cos:
    case Opcode::atan2:
    case Opcode::hypot:
    case Opcode::uniform:
    case Opcode::normal:
      return false;
    case Opcode::power:
    case Opcode::modulo:
      return is_small_whole(a) && is_small_whole(b) && is_small_whole(result);
    default:
      return !std::isnan(result);
  }
}

}  // namespace

bool NumberSet::insert(double number) {
  if (std::isnan(number)) throw Unfit();
  if (contains(number)) return false;
  numbers_.insert(numbers_.begin() + code_of(number), number);
  return true;
}

bool NumberSet::insert(const NumberSet& others) {
  const std::size_t before = numbers_.size();
  for (const double number : others.numbers_) insert(number);
  return numbers_.size() > before;
}

bool NumberSet::contains(double number) const { return std::ranges::binary_search(numbers_, number, precedes); }

int NumberSet::code_of(double number) const {
  return static_cast<int>(std::ranges::lower_bound(numbers_, number, precedes) - numbers_.begin());
}

int NumberSet::bits() const { return numbers_.empty() ? 0 : static_cast<int>(std::bit_width(numbers_.size() - 1)); }

bool NumberSet::operator==(const NumberSet& other) const {
  return std::ranges::equal(numbers_, other.numbers_,
                            [](double a, double b) { return !precedes(a, b) && !precedes(b, a); });
}

Tabulated Tabulated::decoded(Wires wires, const NumberSet& set) {
  Tabulated value{std::move(wires), set.numbers()};
  value.numbers.resize(std::size_t{1} << value.wires.size(), NAN);
  return value;
}

NumberSet Tabulated::range() const {
  NumberSet set;
  for (const double number : numbers) {
    if (!std::isnan(number)) set.insert(number);
  }
  return set;
}

Tabulated Tabulated::shifted(int down, int right) const {
  Tabulated value = *this;
  for (Wire& wire : value.wires) wire = wire.shifted(down, right);
  return value;
}

Wires wires_of(std::span<const Tabulated> values) {
  Wires all;
  for (const Tabulated& value : values) unite(all, value.wires);
  return all;
}

Wires encoded(Circuit& circuit, const Tabulated& value, const NumberSet& set) {
  if (set.bits() > kMostWires) throw Unfit();
  return digits_of(circuit, value, set.bits(), [&](double number) { return set.code_of(number); });
}

Tabulated narrowed(Circuit& circuit, const Tabulated& value) {
  const NumberSet set = value.range();
  return set.bits() < std::ssize(value.wires) ? Tabulated::decoded(encoded(circuit, value, set), set) : value;
}

Tabulated composed(Opcode opcode, std::span<const Tabulated> operands, Precision precision) {
  Tabulated result{wires_of(operands)};
  if (result.wires.size() > kMostWires) throw Unfit();
  std::vector<std::vector<int>> rows;
  for (const Tabulated& operand : operands) rows.push_back(rows_within(result.wires, operand.wires));
  result.numbers.assign(rows[0].size(), NAN);
  for (std::size_t row = 0; row < result.numbers.size(); ++row) {
    std::array<double, 3> given{};
    for (std::size_t i = 0; i < operands.size(); ++i) given[i] = operands[i].numbers[rows[i][row]];
    if (std::ranges::any_of(given, [](double number) { return std::isnan(number); })) continue;
    result.numbers[row] = round_to(precision, minivm::apply(opcode, given[0], given[1], given[2]));
    if (!is_certain(opcode, given[0], given[1], result.numbers[row])) throw Unfit();
  }
  return result;
}

}  // namespace cnum::ir::bits
