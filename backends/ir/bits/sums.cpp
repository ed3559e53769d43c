#include "backends/ir/bits/sums.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace cnum::ir::bits {
namespace {

// Values and weights are counted in sixteenths, and sums in their square. A float holds 2^24 of those.
constexpr double kParts = 16;
constexpr double kLargestSum = 1 << 16;
constexpr int kPlaces = 32;

// So few wires are cheaper to look up than to add.
constexpr std::size_t kFewWires = 4;

// The wires that count 1, those that count 2, 4, and so on.
using Heap = std::array<Wires, kPlaces>;

bool is_countable(double number) {
  return std::abs(number) < kLargestSum && number * kParts == std::floor(number * kParts);
}

std::int64_t parts_of(double number) { return static_cast<std::int64_t>(number * kParts); }

bool is_exact(std::span<const Addend> addends) {
  double largest = 0;
  for (const auto& [value, taps] : addends) {
    const std::vector<double> numbers = value.range().numbers();
    if (numbers.empty() || !std::ranges::all_of(numbers, is_countable)) return false;
    if (!std::ranges::all_of(taps, is_countable, &Tap::weight)) return false;
    for (const Tap& tap : taps) largest += std::abs(tap.weight) * std::max(-numbers.front(), numbers.back());
  }
  return largest < kLargestSum;
}

// Leaves at most `most` wires in each place, which is 1 or 2.
void carry(Circuit& circuit, Heap& heap, std::size_t most) {
  for (int place = 0; place + 1 < kPlaces; ++place) {
    Wires& wires = heap[place];
    while (wires.size() > most) {
      if (wires.size() == 2) wires.push_back(kLow);
      wires.push_back(circuit.gate(kParity, wires[0], wires[1], wires[2]));
      heap[place + 1].push_back(circuit.gate(kMajority, wires[0], wires[1], wires[2]));
      wires.erase(wires.begin(), wires.begin() + 3);
    }
  }
}

// A sum as `offset` plus the weights of the wires that are high. It lies from `least` to `most`.
struct Tally {
  struct Bit {
    Wire wire;
    std::int64_t weight;  // Positive.
  };

  std::map<int, std::vector<Bit>> columns;  // By their taps' distance to the right.
  std::int64_t offset = 0;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::int64_t unit = 0;  // It divides every weight.

  void add(Circuit& circuit, const Addend& addend) {
    const std::vector<double> numbers = addend.value.range().numbers();
    const std::int64_t low = parts_of(numbers.front());
    const std::int64_t high = parts_of(numbers.back());
    std::int64_t stride = 0;
    for (const double number : numbers) stride = std::gcd(stride, parts_of(number) - low);
    stride = std::max<std::int64_t>(stride, 1);
    const auto count = static_cast<int>(std::bit_width(static_cast<std::uint64_t>((high - low) / stride)));
    const Wires digits =
        digits_of(circuit, addend.value, count, [&](double number) { return (parts_of(number) - low) / stride; });
    for (const Tap& tap : addend.taps) {
      const std::int64_t factor = parts_of(tap.weight);
      offset += factor * low;
      least += std::min(factor * low, factor * high);
      most += std::max(factor * low, factor * high);
      for (int i = 0; i < count && factor != 0; ++i) {
        const std::int64_t weight = factor * (stride << i);
        const Wire wire = weight > 0 ? digits[i] : circuit.gate(kNot, digits[i]);
        columns[tap.right].push_back({wire.shifted(tap.down, tap.right), std::abs(weight)});
        offset += std::min<std::int64_t>(weight, 0);
        unit = std::gcd(unit, weight);
      }
    }
  }

  // Each column is summed alone first, so that equal columns are the same gates.
  Heap heap(Circuit& circuit) const {
    Heap all;
    for (const auto& [right, column] : columns) {
      Heap own;
      for (const auto& [wire, weight] : column) {
        for (int place = 0; place < kPlaces; ++place) {
          if ((weight / unit >> place & 1) != 0) own[place].push_back(wire);
        }
      }
      carry(circuit, own, 2);
      for (int place = 0; place < kPlaces; ++place) std::ranges::copy(own[place], std::back_inserter(all[place]));
    }
    carry(circuit, all, 2);
    std::size_t count = 0;
    for (const Wires& wires : all) count += wires.size();
    if (count > kFewWires) carry(circuit, all, 1);
    return all;
  }
};

void rule_out_beyond(double least, double most, Tabulated& value) {
  for (double& number : value.numbers) {
    if (number < least || number > most) number = NAN;
  }
}

}  // namespace

std::optional<Tabulated> sum_of(Circuit& circuit, std::span<const Addend> addends) {
  if (!is_exact(addends)) return std::nullopt;
  Tally tally;
  for (const Addend& addend : addends) tally.add(circuit, addend);
  const Heap heap = tally.heap(circuit);
  const auto number_of = [](std::int64_t parts) { return static_cast<double>(parts) / (kParts * kParts); };
  Tabulated sum{{}, {number_of(tally.offset)}};
  for (int place = 0; place < kPlaces && tally.unit << place <= tally.most - tally.offset; ++place) {
    for (const Wire& wire : heap[place]) {
      if (sum.wires.size() == kMostWires) return std::nullopt;
      sum.wires.push_back(wire);
      const std::size_t rows = sum.numbers.size();
      for (std::size_t row = 0; row < rows; ++row) {
        sum.numbers.push_back(sum.numbers[row] + number_of(tally.unit << place));
      }
    }
  }
  rule_out_beyond(number_of(tally.least), number_of(tally.most), sum);
  return sum;
}

std::optional<Tabulated> stencil_of(Circuit& circuit, const Tabulated& value, const Taps& taps) {
  const std::array plain{Addend{value, taps}};
  if (!is_exact(plain)) return std::nullopt;

  // If only the centre's weight differs, columns are made equal by summing it like the rest. The table corrects that.
  Taps even;
  double centre = 0;
  for (const Tap& tap : taps) {
    if (tap.down == 0 && tap.right == 0) {
      centre += tap.weight;
    } else {
      even.push_back(tap);
    }
  }
  const std::vector<double> numbers = value.range().numbers();
  if (even.size() < 8 || numbers.size() != 2 || centre == even[0].weight ||
      std::ranges::count(even, even[0].weight, &Tap::weight) < std::ssize(even)) {
    return sum_of(circuit, plain);
  }
  const double weight = even[0].weight;
  const double others = weight * static_cast<double>(even.size());
  even.push_back({0, 0, weight});
  std::ranges::sort(even, {}, [](const Tap& tap) { return std::pair(tap.down, tap.right); });
  const std::optional<Tabulated> whole = sum_of(circuit, std::array{Addend{value, even}});
  if (!whole || whole->wires.size() == kMostWires) return sum_of(circuit, plain);

  Tabulated correction = narrowed(circuit, value);
  for (double& number : correction.numbers) number *= centre - weight;
  Tabulated sum = composed(minivm::Opcode::add, std::array{*whole, correction}, Precision::f64);
  const auto [least, most] = std::minmax({others * numbers[0], others * numbers[1]});
  const auto [own_least, own_most] = std::minmax({centre * numbers[0], centre * numbers[1]});
  rule_out_beyond(least + own_least, most + own_most, sum);
  return sum;
}

}  // namespace cnum::ir::bits
