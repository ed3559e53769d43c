#include "backends/cpu/chain.h"

#include <algorithm>

namespace cnum::cpu {

template <class Cell>
struct Chain<Cell>::Source {
  const Routine& routine;
  std::span<const View<Cell>> values;
};

template <class Cell>
Chain<Cell>::Chain(const Kernels<Cell>& kernels, bool by_rows) : kernels_(&kernels), by_rows_(by_rows) {
  constexpr std::size_t kUsualLinks = 8;
  links_.reserve(kUsualLinks);
  bindings_.reserve(kUsualLinks);
  links_.push_back({kernels.stop});
}

template <class Cell>
Link<Cell>& Chain<Cell>::add_link(typename Link<Cell>::Code code, std::span<const ParameterId> weights) {
  for (std::size_t place = 0; place < weights.size(); ++place) {
    if (weights[place] != kZeroWeight) weights_.push_back({links_.size() - 1, place, weights[place]});
  }
  return *links_.insert(links_.end() - 1, {code});
}

template <class Cell>
void Chain<Cell>::set_weights(Parameters parameters) {
  for (const auto& [link, place, number] : weights_)
    links_[link].weights[place] = static_cast<Cell>(number_of(number, parameters));
}

// Sets an operand of the newest link.
template <class Cell>
void Chain<Cell>::bind(const Source& source, int operand, Value value, int down, int right) {
  const Instruction& instruction = source.routine.instructions[value];
  const std::size_t link = links_.size() - 2;
  if (instruction.action == Action::constant || instruction.temporary != kNone) {
    links_[link].operands[operand] = {source.values[value], 0};
  } else {
    bindings_.push_back({link, operand, value, down, right});
  }
}

template <class Cell>
void Chain<Cell>::append_sum(const Source& source, const Instruction& instruction) {
  const std::vector<TapCluster>& clusters = source.routine.sums[instruction.index];
  const Value addend = instruction.operands[0];
  if (instruction.held != kNone && instruction.held != addend) {
    add_link(kernels_->scale_onto, clusters.front().weights);
    return bind(source, 0, addend);
  }
  if (addend == kNone) {
    add_link(kernels_->fill, {&instruction.number, 1});
  } else if (instruction.held == kNone) {
    add_link(kernels_->load);
    bind(source, 0, addend);
  }
  for (const TapCluster& cluster : clusters) {
    add_link(kernels_->weigh(cluster.pattern, cluster.rows, cluster.saturated), cluster.weights).twin = cluster.across;
    bind(source, 0, cluster.value, cluster.down, cluster.right);
  }
}

// A copy is a function that does nothing.
template <class Cell>
void Chain<Cell>::append_function(const Source& source, const Instruction& instruction) {
  const std::array<Value, 3>& operands = instruction.operands;
  const auto held = instruction.held == kNone ? 0 : std::ranges::find(operands, instruction.held) - operands.begin();
  if (instruction.held == kNone) {
    add_link(kernels_->load);
    bind(source, 0, operands[0]);
  }
  if (instruction.action == Action::copy) return;
  add_link(kernels_->cell_functions[instruction.index][held]);
  for (int i = 0, others = 0; i < std::ssize(operands); ++i) {
    if (i != held && operands[i] != kNone) bind(source, others++, operands[i]);
  }
}

template <class Cell>
void Chain<Cell>::append(const Routine& routine, Value id, std::span<const View<Cell>> values) {
  const Source source{routine, values};
  const Instruction& instruction = routine.instructions[id];
  instruction.action == Action::sum ? append_sum(source, instruction) : append_function(source, instruction);
  if (instruction.output != kNone || instruction.slot != kNone || instruction.temporary != kNone) {
    add_link(kernels_->store);
    bind(source, 0, id);
  }
}

template <class Cell>
void Chain<Cell>::aim(std::span<const View<Cell>> values) {
  values_ = values;
  for (const auto& [link, operand, value, down, right] : bindings_)
    links_[link].operands[operand].cells = values[value].moved(down, right);
}

// Each row is seen as a matrix that is one group wide.
template <class Cell>
void Chain<Cell>::run_by_rows(const Rect& area) {
  const Index width = kernels_->group_width();
  for (Index row = area.top; row < area.bottom; ++row) {
    for (const auto& [link, operand, value, down, right] : bindings_) {
      links_[link].operands[operand].cells = {values_[value].moved(row + down, area.left + right).origin, width};
    }
    kernels_->run(links_.data(), {0, divide_up(area.width(), width), 0, width}, nullptr);
  }
}

template class Chain<float>;
template class Chain<double>;

}  // namespace cnum::cpu
