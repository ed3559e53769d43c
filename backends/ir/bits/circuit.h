// Logic gates over bit planes. Gates that differ only by a shift are one gate, so neighbours share their partial sums.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace cnum::ir::bits {

// Thrown where a rule has no small circuit. The ordinary path then runs it.
struct Unfit {};

// A gate's output at a neighbour.
struct Wire {
  int gate = 0;
  int down = 0;
  int right = 0;

  bool is_constant() const { return gate < 2; }
  Wire shifted(int rows, int cols) const { return is_constant() ? *this : Wire{gate, down + rows, right + cols}; }
  auto operator<=>(const Wire&) const = default;
};
using Wires = std::vector<Wire>;

inline constexpr Wire kLow{0};
inline constexpr Wire kHigh{1};

// Bit i of a gate's table is its output where operand k has bit k of i.
inline constexpr int kSame = 0xAA;
inline constexpr int kNot = 0x55;
inline constexpr int kParity = 0x96;
inline constexpr int kMajority = 0xE8;
inline constexpr int kChoice = 0xD8;  // The first operand ? the second : the third.

struct Gate {
  Wires operands;  // Up to three, all earlier.
  int table = 0;
  int plane = -1;  // If it only reads one.

  auto operator<=>(const Gate&) const = default;
};

// A table of any size, numbered like a gate's.
enum class Truth : std::uint8_t { no, yes, either };
using Truths = std::vector<Truth>;

class Circuit {
 public:
  Wire plane(int index) { return {add({.plane = index})}; }
  // Folds constants, and takes in the operands' own gates while three inputs suffice.
  Wire gate(int table, Wire a, Wire b = kLow, Wire c = kLow);
  Wire function(Wires wires, Truths truths);

  const std::vector<Gate>& gates() const { return gates_; }

 private:
  int add(const Gate& gate);
  Wire small_function(const Wires& wires, const Truths& truths);
  bool absorb(Wires& wires, Truths& truths) const;
  bool factor(Wires& wires, Truths& truths);
  Wire split(const Wires& wires, const Truths& truths);

  std::vector<Gate> gates_{{.table = 0}, {.table = 0xFF}};
  std::map<Gate, int> known_gates_;
  std::map<std::pair<Wires, Truths>, Wire> known_functions_;
};

// Adds those of `more` that are new and not constant.
void unite(Wires& wires, const Wires& more);

// For each row of a table over `all`, the row of a table over `some`, which are constant or among them.
std::vector<int> rows_within(const Wires& all, const Wires& some);

}  // namespace cnum::ir::bits
