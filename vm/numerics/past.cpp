#include "vm/numerics/past.h"

#include "backends/ir/minivm_builder.h"

namespace cnum::numerics {
namespace {

// The first input, plus the others' weighted sum, in which the second counts by its distance from the first.
minivm::Graph interpolation(int inputs) {
  using minivm::Opcode;
  minivm::GraphBuilder builder;
  minivm::NodeId change = builder.apply(Opcode::multiply, builder.parameter(0),
                                        builder.apply(Opcode::subtract, builder.input(1), builder.input(0)));
  for (int input = 2; input < inputs; ++input)
    change = builder.apply(Opcode::add, change,
                           builder.apply(Opcode::multiply, builder.parameter(input - 1), builder.input(input)));
  return builder.graph(std::array{builder.apply(Opcode::add, builder.input(0), change)});
}

}  // namespace

void Past::add(Snapshot snapshot) {
  while (!snapshots_.empty() && newest().time >= snapshot.time) snapshots_.pop_back();
  snapshots_.push_back(std::make_shared<const Snapshot>(std::move(snapshot)));
}

void Past::forget_before(double time) {
  while (snapshots_.size() > 1 && snapshots_[1]->time <= time) snapshots_.pop_front();
}

ArrayPtr Past::at(Backend& backend, int layer, double time, Precision precision) const {
  constexpr double kSameTime = 1e-5;  // Of a step.
  const auto later =
      std::ranges::upper_bound(snapshots_, time, {}, [](const auto& snapshot) { return snapshot->time; });
  if (later == snapshots_.begin()) return converted(backend, (*later)->state[layer], precision);
  const Snapshot& from = *later[-1];
  if (later == snapshots_.end()) return converted(backend, from.state[layer], precision);
  const Snapshot& to = **later;
  const double h = to.time - from.time;
  const double s = (time - from.time) / h;
  if (s < kSameTime || s > 1 - kSameTime) return converted(backend, (s < 0.5 ? from : to).state[layer], precision);

  static const minivm::Graph kLine = interpolation(2);
  static const minivm::Graph kHermite = interpolation(4);
  Map map{from.state[layer]->shape(), precision, {kLine, {s}}, {from.state[layer], to.state[layer]}};
  if (!from.after.empty() && !to.before.empty()) {
    map.program = {kHermite, {s * s * (3 - 2 * s), h * s * (1 - s) * (1 - s), h * s * s * (s - 1)}};
    map.inputs.insert(map.inputs.end(), {from.after[layer], to.before[layer]});
  }
  return backend.map(map);
}

}  // namespace cnum::numerics
