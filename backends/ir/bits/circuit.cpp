#include "backends/ir/bits/circuit.h"

#include <algorithm>

namespace cnum::ir::bits {
namespace {

// These bound the time that is spent on a rule with no small circuit.
constexpr std::size_t kMostGates = 4000;
constexpr std::size_t kMostFunctions = 400;
constexpr int kMostFactored = 6;

Truth truth_of(int bit) { return (bit & 1) != 0 ? Truth::yes : Truth::no; }

int without_bit(int row, int bit) { return (row >> (bit + 1) << bit) | (row & ((1 << bit) - 1)); }

// Moves each row to place(row) in a table of that size. Empty if two rows that disagree meet.
template <class Place>
Truths merged(const Truths& truths, std::size_t size, Place place) {
  Truths result(size, Truth::either);
  for (int row = 0; row < std::ssize(truths); ++row) {
    if (truths[row] == Truth::either) continue;
    Truth& goal = result[place(row)];
    if (goal != Truth::either && goal != truths[row]) return {};
    goal = truths[row];
  }
  return result;
}

void drop_idle(Wires& wires, Truths& truths) {
  for (int i = static_cast<int>(wires.size()); i-- > 0;) {
    Truths fewer = merged(truths, truths.size() / 2, [&](int row) { return without_bit(row, i); });
    if (fewer.empty()) continue;
    truths = std::move(fewer);
    wires.erase(wires.begin() + i);
  }
}

// The same function over `all`.
Truths restated(const Wires& all, const Wires& wires, const Truths& truths) {
  Truths result;
  for (const int row : rows_within(all, wires)) result.push_back(truths[row]);
  return result;
}

// What is left of a function where one of its wires is known.
std::pair<Wires, Truths> cofactor(Wires wires, const Truths& truths, int index, Wire level) {
  Wires rest = wires;
  rest.erase(rest.begin() + index);
  wires[index] = level;
  Truths left = restated(rest, wires, truths);
  drop_idle(rest, left);
  return {rest, left};
}

}  // namespace

void unite(Wires& wires, const Wires& more) {
  for (const Wire& wire : more) {
    if (!wire.is_constant() && std::ranges::count(wires, wire) == 0) wires.push_back(wire);
  }
}

std::vector<int> rows_within(const Wires& all, const Wires& some) {
  const auto bits_of = [&](const Wire& wire) {
    int bits = 0;
    for (int i = 0; i < std::ssize(some); ++i) bits |= some[i] == wire ? 1 << i : 0;
    return bits;
  };
  std::vector<int> rows(std::size_t{1} << all.size(), bits_of(kHigh));
  for (int i = 0; i < std::ssize(all); ++i) {
    const int bits = bits_of(all[i]);
    for (int row = 0; row < 1 << i; ++row) rows[row + (1 << i)] = rows[row] | bits;
  }
  return rows;
}

int Circuit::add(const Gate& gate) {
  if (gates_.size() > kMostGates) throw Unfit();
  const auto [known, is_new] = known_gates_.try_emplace(gate, static_cast<int>(gates_.size()));
  if (is_new) gates_.push_back(gate);
  return known->second;
}

Wire Circuit::gate(int table, Wire a, Wire b, Wire c) {
  Truths truths(8);
  for (int row = 0; row < 8; ++row) truths[row] = truth_of(table >> row);
  return function({a, b, c}, truths);
}

Wire Circuit::function(Wires wires, Truths truths) {
  Wires distinct;
  unite(distinct, wires);
  std::ranges::sort(distinct);
  truths = restated(distinct, wires, truths);
  wires = distinct;
  drop_idle(wires, truths);
  if (wires.size() <= 3) return absorb(wires, truths) ? function(wires, truths) : small_function(wires, truths);

  const std::pair key{wires, truths};
  if (const auto known = known_functions_.find(key); known != known_functions_.end()) return known->second;
  if (known_functions_.size() > kMostFunctions) throw Unfit();
  const Wire result = factor(wires, truths) ? function(wires, truths) : split(wires, truths);
  return known_functions_[key] = result;
}

Wire Circuit::small_function(const Wires& wires, const Truths& truths) {
  Gate made;
  for (int row = 0; row < 8; ++row) made.table |= truths[row % truths.size()] == Truth::yes ? 1 << row : 0;
  if (wires.empty()) return made.table == 0 ? kLow : kHigh;
  if (made.table == kSame) return wires[0];
  for (const Wire& wire : wires) made.operands.push_back(wire.shifted(-wires[0].down, -wires[0].right));
  return {add(made), wires[0].down, wires[0].right};
}

// Replaces one wire by the operands of its gate, if that leaves at most three.
bool Circuit::absorb(Wires& wires, Truths& truths) const {
  for (int i = 0; i < std::ssize(wires); ++i) {
    const Gate& inner = gates_[wires[i].gate];
    if (inner.operands.empty()) continue;
    Wires operands = inner.operands;
    for (Wire& operand : operands) operand = operand.shifted(wires[i].down, wires[i].right);
    Wires outer = wires;
    outer[i] = kLow;
    Wires all = operands;
    unite(all, outer);
    if (all.size() > 3) continue;
    const std::vector<int> inner_rows = rows_within(all, operands);
    const std::vector<int> outer_rows = rows_within(all, outer);
    Truths wider(inner_rows.size());
    for (std::size_t row = 0; row < wider.size(); ++row) {
      wider[row] = truths[outer_rows[row] | ((inner.table >> inner_rows[row] & 1) << i)];
    }
    wires = all;
    truths = wider;
    return true;
  }
  return false;
}

// Looks for a gate of three of the wires that can stand for two of them.
bool Circuit::factor(Wires& wires, Truths& truths) {
  const auto count = static_cast<int>(wires.size());
  if (count > kMostFactored) return false;
  for (int b = 1; b < count; ++b) {
    for (int a = 0; a < b; ++a) {
      for (int c = 0; c < count; ++c) {
        for (int table = 2; table < 256 && c != a && c != b; table += 2) {
          Truths fewer = merged(truths, truths.size() / 2, [&](int row) {
            const int bit = table >> ((row >> a & 1) | (row >> b & 1) << 1 | (row >> c & 1) << 2) & 1;
            return without_bit((row & ~(1 << a)) | bit << a, b);
          });
          if (fewer.empty()) continue;
          wires[a] = gate(table, wires[a], wires[b], wires[c]);
          wires.erase(wires.begin() + b);
          truths = std::move(fewer);
          return true;
        }
      }
    }
  }
  return false;
}

// Shannon's expansion, on the wire that leaves the smallest tables.
Wire Circuit::split(const Wires& wires, const Truths& truths) {
  int best = 0;
  std::size_t least = SIZE_MAX;
  for (int i = 0; i < std::ssize(wires); ++i) {
    const std::size_t size =
        cofactor(wires, truths, i, kLow).second.size() + cofactor(wires, truths, i, kHigh).second.size();
    if (size > least) continue;
    least = size;
    best = i;
  }
  const auto half = [&](Wire level) {
    const auto [rest, left] = cofactor(wires, truths, best, level);
    return function(rest, left);
  };
  const Wire high = half(kHigh);
  return gate(kChoice, wires[best], high, half(kLow));
}

}  // namespace cnum::ir::bits
