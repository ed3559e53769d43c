#pragma once

#include <span>
#include <vector>

#include "backends/cpu/routine.h"

namespace cnum::cpu {

// The links of instructions that run as one loop.
template <class Cell>
class Chain {
 public:
  // With `by_rows`, a group lies along one row, which suits a canvas of fewer rows than a group has.
  Chain(const Kernels<Cell>& kernels, bool by_rows);

  // `values` has the views of the routine's constants and temporaries.
  void append(const Routine& routine, Value id, std::span<const View<Cell>> values);

  void set_weights(Parameters parameters);

  // Says where the values are. They all start at the cell from which run() counts, and must stay until the last run().
  void aim(std::span<const View<Cell>> values);

  void run(const Rect& area, const Cell* upcoming) {
    by_rows_ ? run_by_rows(area) : kernels_->run(links_.data(), area, upcoming);
  }

 private:
  // An operand that moves with the block.
  struct Binding {
    std::size_t link;
    int operand;
    Value value;
    int down;
    int right;
  };

  struct WeightBinding {
    std::size_t link;
    std::size_t place;
    ParameterId number;
  };

  struct Source;

  Link<Cell>& add_link(typename Link<Cell>::Code code, std::span<const ParameterId> weights = {});
  void bind(const Source& source, int operand, Value value, int down = 0, int right = 0);
  void append_sum(const Source& source, const Instruction& instruction);
  void append_function(const Source& source, const Instruction& instruction);
  void run_by_rows(const Rect& area);

  const Kernels<Cell>* kernels_;
  bool by_rows_;
  std::vector<Link<Cell>> links_;  // The last is a stop.
  std::vector<Binding> bindings_;
  std::vector<WeightBinding> weights_;
  std::span<const View<Cell>> values_;
};

}  // namespace cnum::cpu
