// A simulated machine: its size, and the price of each primitive. docs/machines.md shows how to add one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/ir/hopfield.h"
#include "backends/ir/layers.h"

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

struct Operands {
  int bits = 1;
  int other_bits = 0;
  std::int64_t whole = 0;
  Index down = 0;
  Index right = 0;
  bool wraps = false;
  Grid grid;
};

struct Specification {
  std::string name;
  Index pes = 1;
  std::optional<double> cycle;      // Seconds. Prices are in cycles, or without a clock in seconds.
  std::optional<Index> local_bits;  // Of each PE, if that is a limit.
  int word_bits = 8;                // Of a cell, unless the statement says otherwise.
  bool floating_point = false;      // Then no word overflows.
  double load_price = 1;            // Of a cell that enters or leaves the array.
  double host_price = 1;            // Of one operation on a whole word by the host.
};

class Processor;

// In the order of cell_index(). Empty where a program only counts.
using Cells = std::vector<double>;

struct MatrixVector {
  Index rows = 1;
  Index depth = 1;
  std::function<double(Index row, Index k)> matrix;
  Cells vector;
  bool has_signs = false;  // The vector is +1 and -1.
};

class Machine {
 public:
  explicit Machine(Specification specification) : specification_(std::move(specification)) {}
  virtual ~Machine() = default;

  const Specification& specification() const { return specification_; }

  // How to arrange the PEs for an image of that size.
  virtual Grid grid_for(Index height, Index width) const = 0;
  virtual double price(Act act, const Operands& operands) const = 0;
  // The same machine with one PE and no limit of memory, against which speed-up is measured.
  virtual std::unique_ptr<Machine> sequential() const = 0;

  // A machine may have better programs for these than the general ones in programs/.
  virtual Cells multiply(Processor& pe, const MatrixVector& product) const;
  virtual Cells convolve(Processor& pe, const Convolution& layer, const ArrayPtr& input) const;
  // The whole matrix of a factored net.
  virtual Cells form_weights(Processor& pe, const ArrayPtr& factors, bool has_signs) const;
  virtual Cells recall(Processor& pe, const HopfieldRecall& recall, Index passes) const;

 private:
  Specification specification_;
};

}  // namespace cnum::sim
