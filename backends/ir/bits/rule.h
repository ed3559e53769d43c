// A Step as a circuit, for inputs that hold only a few different numbers.
#pragma once

#include <optional>

#include "backends/ir/bits/tabulated.h"
#include "backends/ir/step.h"

namespace cnum::ir::bits {

// No input or layer may hold more different numbers.
inline constexpr std::size_t kMostStates = 32;

// An image whose cells' codes lie in consecutive planes, the lowest bit first.
struct Stored {
  NumberSet set;
  int first_plane = 0;
};

// Computes those wires for the whole image, and writes each to its plane.
using Pass = std::vector<std::pair<int, Wire>>;

struct Rule {
  Circuit circuit;
  std::vector<Stored> inputs;  // One for each that the stage reads. The layers come first.
  std::vector<Pass> passes;    // One for each `bounded` value, and the last for the layers.
  std::vector<bool> outside;   // For each plane, its bit beyond a fixed boundary.
  // The layers are in so many planes from the first. The next state goes to as many at the end.
  int state_planes = 0;

  int planes() const { return static_cast<int>(outside.size()); }
  int input_planes() const { return inputs.back().first_plane + inputs.back().set.bits(); }
};

// Whether the Step is of a kind that can be a Rule.
bool is_plain_loop(const Step& step);

// What a cell of such a Step costs without bits: its nodes and taps.
Index float_operations(const Step& step);

// All that a Step's rule depends on.
struct Premises {
  std::vector<NumberSet> sets;  // What the stage's inputs hold at the start.
  Parameters parameters;

  // By their bits, so that -0 is not 0.
  bool operator==(const Premises& other) const;
};

// The sets are widened until no step can leave them.
std::optional<Rule> rule_of(const Step& step, const Premises& premises);

}  // namespace cnum::ir::bits
