// What a machine's file says of it. docs/machines.md explains each key.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/ir/minivm.h"

namespace cnum::sim {

// PEs as a program sees them. It may leave some of the machine idle.
struct Grid {
  Index rows = 1;
  Index cols = 1;

  Index pes() const { return rows * cols; }
};

// What all PEs do at once, each to words of its own. A mask costs nothing more unless the name says so.
enum class Act : std::uint8_t {
  write,           // A constant.
  move,            // Copy a word.
  add,             // Or subtract. The second operand has `other_bits`.
  masked_add,      //
  increment,       // Or decrement.
  weigh,           // Add a word times the constant `whole`.
  multiply,        // By a word of `other_bits`.
  multiply_signs,  // Both are +1 or -1.
  negate_if,       // Multiply by +1 or -1.
  divide,          // Or take a root.
  function,        // Such as exp or sin.
  compare,         //
  test_zero,       //
  threshold,       // From a word's sign to +1 or -1 in `bits`.
  logic,           // On single bits.
  match,           // Tag the words that have a pattern in so many bits.
  locate,          // Tag PEs by their place, which has so many bits.
  set_mask,        // Put a tag into the mask register.
  // Between PEs.
  hop,      // Every word moves by (down, right). At the grid's edge it wraps, or zeros come in.
  any,      // The controller learns whether some PE is tagged.
  first,    // Only the first tag stays.
  read,     // The controller gets the word of the one tagged PE.
  extreme,  // The controller gets the least or the greatest word.
  // Between each PE and the memory beside it.
  fetch,
  stow,
};

// As a file spells them.
inline constexpr std::array<std::string_view, static_cast<std::size_t>(Act::stow) + 1> kActNames{
    "write",  "move",     "add",     "masked_add", "increment", "weigh", "multiply", "multiply_signs", "negate_if",
    "divide", "function", "compare", "test_zero",  "threshold", "logic", "match",    "locate",         "set_mask",
    "hop",    "any",      "first",   "read",       "extreme",   "fetch", "stow"};

struct Operands {
  int bits = 1;
  int other_bits = 0;
  std::int64_t whole = 0;
  Index down = 0;
  Index right = 0;
  bool wraps = false;
  Grid grid;
};

// Of any number in a file, so that no cost is infinite.
inline constexpr double kLargestSetting = 1e18;

// In cycles, or without a clock in seconds.
struct Price {
  // The formula's inputs, in order.
  static constexpr std::array<std::string_view, 11> kOperands{
      "bits", "other_bits", "ones", "digits", "down", "right", "wraps", "rows", "cols", "pes", "diameter"};
  minivm::Program formula;
  std::string origin;  // Its file, line and key, for a message.
};

// Registers that hold a charge. They are added, moved and halved, but not multiplied.
struct Analogue {
  int registers = 0;  // One of them is the scratch that every sum goes through.
  double range = 0;   // A register holds levels from -range to range.
  double unit = 0;    // The levels that stand for 1.
  double sum = 0;     // These two are prices.
  double halve = 0;
  // What each cycle does to a value: it loses this share, and gains these levels.
  double loss = 0;
  double offset = 0;
  double fixed_noise = 0;   // Deviations. This one is drawn once for each PE,
  double random_noise = 0;  // and this one each time.

  bool has_errors() const { return loss != 0 || offset != 0 || fixed_noise != 0 || random_noise != 0; }
  double largest_value() const { return range / unit; }
};

// The programs in C++ that a machine has in place of the general ones.
enum class Methods : std::uint8_t { general, hap, glitch, torus };

struct Specification {
  std::string name;
  bool is_built_in = false;  // No paper supports the costs of any other.
  Methods methods = Methods::general;
  std::vector<Index> sides;
  std::optional<double> cycle;     // Seconds.
  std::optional<Index> registers;  // The bits of each PE, if that is a limit.
  int word_bits = 8;               // Of a cell, unless the statement says otherwise.
  bool floating_point = false;     // Then no word overflows.
  std::optional<Analogue> analogue;

  std::array<std::optional<Price>, kActNames.size()> prices;  // The host does what has none.
  Price readout;                                              // Of a cell that leaves the array.
  std::optional<Price> load;                                  // Of one that enters. A camera has none.
  double host_price = 1;                                      // Of one operation on a whole word by the host.

  Index pes() const;
  // Of all PEs. Several dimensions make one of its sides by winding to and fro, so that neighbours stay neighbours.
  Grid grid() const;
  // Of each PE. An analogue register counts as a word.
  std::optional<Index> local_bits() const;
  // Throws Error if the formula gives no price for these operands.
  double price(const Price& price, const Operands& operands) const;
};

// Of those sides.
Index pes_in(std::span<const Index> sides);

}  // namespace cnum::sim
