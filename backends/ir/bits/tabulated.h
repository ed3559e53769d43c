// A node's value as a table over a few wires. Cell functions are applied to the tables, so they cost no gates and
// round as they always do. Gates are made only when a value's bits are needed.
#pragma once

#include <span>

#include "backends/base/array.h"
#include "backends/ir/bits/circuit.h"
#include "backends/ir/minivm.h"

namespace cnum::ir::bits {

// Ascending and distinct, with -0 before 0, and no NaN. A number's code is its place here.
class NumberSet {
 public:
  // Tells whether it was new.
  bool insert(double number);
  bool insert(const NumberSet& others);
  bool contains(double number) const;
  int code_of(double number) const;
  int bits() const;
  const std::vector<double>& numbers() const { return numbers_; }
  bool operator==(const NumberSet& other) const;

 private:
  std::vector<double> numbers_;
};

inline constexpr int kMostWires = 12;

struct Tabulated {
  Wires wires;
  std::vector<double> numbers;  // For each state of the wires; NaN for one that cannot occur.

  // The number whose code is on the wires.
  static Tabulated decoded(Wires wires, const NumberSet& set);

  NumberSet range() const;
  Tabulated shifted(int down, int right) const;
};

Wires wires_of(std::span<const Tabulated> values);

// The low bits of code(number).
template <class Code>
Wires digits_of(Circuit& circuit, const Tabulated& value, int count, Code code) {
  Wires digits;
  for (int bit = 0; bit < count; ++bit) {
    Truths truths;
    for (const double number : value.numbers) {
      truths.push_back(std::isnan(number) ? Truth::either : (code(number) >> bit & 1) != 0 ? Truth::yes : Truth::no);
    }
    digits.push_back(circuit.function(value.wires, truths));
  }
  return digits;
}

// `set` holds the value's range.
Wires encoded(Circuit& circuit, const Tabulated& value, const NumberSet& set);

// The same value on as few wires as can be.
Tabulated narrowed(Circuit& circuit, const Tabulated& value);

// Throws Unfit if the table is too large, a result is NaN, or the float kernels might round one differently.
Tabulated composed(minivm::Opcode opcode, std::span<const Tabulated> operands, Precision precision);

}  // namespace cnum::ir::bits
