// A program for analogue registers, in which each macro gives a new value. As in MiniVM, values are endless planes.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "backends/ir/minivm.h"

namespace cnum::sim::analogue {

using ValueId = int;

struct Shift {
  int down = 0;
  int right = 0;

  int hops() const { return std::abs(down) + std::abs(right); }
  Shift operator+(Shift other) const { return {down + other.down, right + other.right}; }
  Shift operator-(Shift other) const { return {down - other.down, right - other.right}; }
  auto operator<=>(const Shift&) const = default;
};

// A native operation gives the negated sum of some registers, and either side of it may be a neighbour's. So two of
// them make a sum with these limits. No register can be on the bus twice.
inline constexpr int kMostHops = 2;
inline constexpr std::size_t kMostAdded = 3;
inline constexpr std::size_t kMostSubtracted = 2;

struct Macro {
  enum class Kind : std::uint8_t {
    input,     // Number `index`.
    number,    // Program::numbers[index], which the controller supplies.
    pattern,   // `opcode` of numbers and patterns, or a row or column. It follows from a PE's place, and is exact.
    bounded,   // As in MiniVM; it stays in its operand's register.
    write,     // Puts a number or a pattern into a register.
    sum,       // Of `operands` at the neighbour `shift`, less `subtracted` in the PE itself.
    halve,     //
    function,  // `opcode`. A truth goes into a one-bit register.
  };

  Kind kind = Kind::sum;
  std::vector<ValueId> operands;
  std::vector<ValueId> subtracted;
  Shift shift;
  minivm::Opcode opcode = minivm::Opcode::input;
  int index = 0;

  std::vector<ValueId> reads() const;
  bool is_move() const { return kind == Kind::sum && operands.size() == 1 && subtracted.empty(); }
  bool gives_truth() const { return is_cell_function(opcode) && minivm::cell_function(opcode).gives_truth; }
  auto operator<=>(const Macro&) const = default;
};

struct Program {
  std::vector<Macro> macros;  // Each reads earlier ones.
  std::vector<double> numbers;
  std::vector<ValueId> results;
};

// Collects macros, sharing those that are equal.
class ProgramBuilder {
 public:
  ValueId add(const Macro& macro);
  ValueId number(double value);
  // Copies in a program of sums and halvings, with `inputs` in place of its inputs, and gives its result.
  ValueId splice(const Program& program, std::span<const ValueId> inputs);

  const Macro& operator[](ValueId id) const { return program_.macros[id]; }

  // What the results need, with sums joined where one macro can do both, in an order that keeps few registers.
  Program finish(std::vector<ValueId> results) const;

 private:
  Program program_;
  std::map<Macro, ValueId> known_;
};

struct Registers {
  int analogue = 0;  // With the scratch.
  int bits = 0;
};

// At the peak. Inputs keep their registers to the end, except those that are `spent`.
Registers registers_of(const Program& program, const std::set<int>& spent = {});

}  // namespace cnum::sim::analogue
