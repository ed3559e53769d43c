// The array that programs run on. Each primitive is charged as it is issued. A processor that executes also carries it
// out on every PE, in doubles, as widths set costs and not values; one that only counts holds no words.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/interface/account.h"
#include "backends/ir/minivm.h"
#include "backends/ir/networks.h"
#include "backends/sim/machine.h"

namespace cnum::sim {

enum class Axis : std::uint8_t { down, across };

// One word of each PE, in reading order.
struct Block {
  std::vector<double> words;
  int bits = 1;
};

// Several blocks, which copies share. Where a processor only counts, one stands for all.
class Stack {
 public:
  Index size() const { return size_; }
  int bits() const { return blocks_->front().bits; }
  Block& operator[](Index i) const { return (*blocks_)[std::ssize(*blocks_) == 1 ? 0 : i]; }

 private:
  friend Processor;

  std::shared_ptr<std::vector<Block>> blocks_;
  Index size_ = 0;
  std::shared_ptr<void> claim_;  // On local memory.
};

enum class Home : std::uint8_t {
  local,
  passing,  // Made and used up a block at a time, so it takes the room of one.
  beside,   // In the memory beside the PEs, or only a view of other blocks.
};

// The cell that a PE holds in a block of a stack, or kOutside.
using Placement = std::function<Index(Index block, Index row, Index col)>;

// Of the errors of analogue registers.
struct NoiseKeys {
  std::uint64_t chip = 0;  // For what is the same in every program.
  std::uint64_t program = 0;
};

class Processor {
 public:
  Processor(const Machine& machine, const Layout& layout, bool executes);

  const Machine& machine() const { return *machine_; }
  const Layout& layout() const { return layout_; }
  bool executes() const { return executes_; }
  bool is_sequential() const { return machine_->specification().pes() == 1; }
  int word_bits() const;
  // Of a sum of words.
  int sum_bits() const;

  const Grid& grid() const { return grid_; }
  Index side(Axis axis) const { return axis == Axis::down ? grid_.rows : grid_.cols; }
  // Blocks that were made before are of no more use.
  const Grid& use(const Grid& grid) { return grid_ = grid; }

  // What the program has cost so far. It may set the basis, the map and warnings.
  Account account;
  int result_bits = 0;  // If a program sets it, a result that does not fit is warned of.
  NoiseKeys noise;

  // Loops. Where the processor only counts, the body runs once and is charged `count` times, so every round must cost
  // the same.
  void repeat(Index count, const std::function<void(Index)>& body);
  // Until the body says that it is done, which the data make happen in round `count`.
  void repeat_until(Index count, const std::function<bool()>& body);
  // Runs the one of `count` programs that takes the least time.
  Cells cheapest(Index count, const std::function<Cells(Processor&, Index)>& program);

  // Memory, which starts as zeros. Placing and collecting are free: loading is charged where data enter the array.
  Block blank(int bits) const;
  Stack stack(Index size, int bits, Home home = Home::local);
  Stack place(Index size, int bits, const std::function<double(Index block, Index row, Index col)>& word,
              Home home = Home::local);
  Stack place(Index size, int bits, const Placement& placement, const Cells& cells, double padding = 0);
  void collect(const Stack& stack, const Placement& placement, Cells& cells) const;
  Cells cells_of(const ArrayPtr& array) const { return executes_ ? read_cells(*array) : Cells(); }
  Cells room_for(Index cells) const { return Cells(executes_ ? cells : 0); }
  // While local memory is too small, a pass over a stack fetches or stows each of its blocks.
  void page(const Stack& stack, Act act);

  // Primitives.
  Block constant(double value, int bits);
  Block copy(const Block& block);
  void put(Block& target, const Block& mask, const Block& source);
  void put(Block& target, const Block& mask, double value);
  void add(Block& sum, const Block& term);
  void add(Block& sum, const Block& mask, const Block& term);
  // The constant is held as a whole number of `unit`s.
  void weigh(Block& sum, const Block& term, double weight, double unit);
  void fold(Reduction reduction, Block& total, const Block& term);
  Block compute(minivm::Opcode opcode, const Block& a, const Block& b = {}, const Block& c = {});
  Block hop(const Block& block, Index down, Index right, bool wraps);
  Block hop(const Block& block, Axis axis, Index by, bool wraps) {
    return axis == Axis::down ? hop(block, by, 0, wraps) : hop(block, 0, by, wraps);
  }
  Block locate(const std::function<bool(Index row, Index col)>& holds);
  bool any(const Block& tags);
  Block first(const Block& tags);
  double read(const Block& block, const Block& tag);
  double extreme(Reduction reduction, const Block& block);

  // For primitives whose work a program states itself: each PE's new word, from its number.
  Block each(Act act, const Operands& operands, const std::function<double(Index pe)>& word);
  Block each(int bits, const std::function<double(Index pe)>& word) const;
  void charge(Act act, const Operands& operands, Index times = 1) {
    charge_often(act, operands, static_cast<double>(times));
  }
  void charge_often(Act act, Operands operands, double times);
  // A cell function on words of so many bits.
  void charge(minivm::Opcode opcode, const Operands& operands, Index times = 1);
  // For what the array lacks, each PE's word goes out and comes back.
  void leave_to_host(std::string_view lack, Operands operands, double times);
  // In the unit of the machine's prices.
  void charge(double Account::*part, double price);

 private:
  const Machine* machine_;
  Layout layout_;
  bool executes_;
  Grid grid_;
  double times_ = 1;  // The product of the counts of the loops under way.
  std::shared_ptr<Index> live_bits_ = std::make_shared<Index>(0);
};

// The fewest bits that hold the whole numbers from 0 to `most`.
int bits_for(Index most);

// The unit in which a machine holds these constants: 1 if all are whole, or else such that the largest has `bits`.
double unit_for(std::span<const double> weights, int bits);

}  // namespace cnum::sim
