// Dynamics need no kernel of their own: each stage of the method, and the test for settling, is the program of the
// rates with a few nodes added.
#include "backends/cuda/dynamics.h"

#include <optional>
#include <utility>

#include "backends/cuda/scheme.h"
#include "backends/cuda/sweep.h"

namespace cnum::cuda {
namespace {

using minivm::NodeId;
using minivm::Opcode;
using minivm::Program;
using Layers = std::vector<ArrayPtr>;

// The rates, with more nodes and other results. After the inputs of the dynamics come each layer at the step's start,
// each layer's total so far, and the mask. It does without minivm::Builder, so as to be free of its limit on length.
class Extension {
 public:
  explicit Extension(const Dynamics& dynamics) : dynamics_(dynamics), program_(dynamics.rates) {
    program_.results.clear();
  }

  // Results: each layer's total, then, unless the stage is the last, each layer where the next rate is taken.
  Program stage(const StageTimes& times, bool last) && {
    for (int layer = 0; layer < layers(); ++layer) {
      const NodeId next = discrete() ? rate(layer) : moved(extra(layers() + layer), times.share, layer);
      program_.results.push_back(dynamics_.stepping.mask ? masked(next, extra(layer)) : next);
    }
    for (int layer = 0; layer < layers() && !last; ++layer) {
      const NodeId next = moved(extra(layer), times.lead, layer);
      program_.results.push_back(dynamics_.stepping.mask ? masked(next, extra(layer)) : next);
    }
    return std::move(program_);
  }

  // 1 where all layers have settled, else 0.
  Program stillness(double tolerance) && {
    NodeId still = constant(1);
    for (int layer = 0; layer < layers(); ++layer) {
      NodeId speed = rate(layer);
      if (discrete()) {
        speed = apply(Opcode::divide, apply(Opcode::subtract, speed, extra(layer)), constant(dynamics_.stepping.step));
      }
      still = apply(Opcode::logical_and, still, apply(Opcode::less, apply(Opcode::abs, speed), constant(tolerance)));
    }
    program_.results = {dynamics_.stepping.mask ? masked(still, constant(1)) : still};
    return std::move(program_);
  }

 private:
  int layers() const { return static_cast<int>(dynamics_.rates.results.size()); }
  bool discrete() const { return dynamics_.stepping.method == Method::discrete; }
  NodeId rate(int layer) const { return dynamics_.rates.results[layer]; }

  NodeId add(const minivm::Node& node) {
    program_.nodes.push_back(node);
    return static_cast<NodeId>(program_.nodes.size()) - 1;
  }
  NodeId constant(double value) { return add({.opcode = Opcode::constant, .value = value}); }
  NodeId apply(Opcode opcode, NodeId a, NodeId b = 0, NodeId c = 0) { return add({opcode, {a, b, c}}); }
  NodeId extra(int number) {
    return add({.opcode = Opcode::input, .index = static_cast<int>(dynamics_.inputs.size()) + number});
  }
  NodeId moved(NodeId from, double time, int layer) {
    return apply(Opcode::add, from, apply(Opcode::multiply, constant(time), rate(layer)));
  }
  NodeId masked(NodeId inside, NodeId outside) { return apply(Opcode::select, extra(2 * layers()), inside, outside); }

  const Dynamics& dynamics_;
  Program program_;
};

Program copies_of(std::size_t layers) {
  Program program;
  for (int layer = 0; layer < static_cast<int>(layers); ++layer) {
    program.nodes.push_back({.opcode = Opcode::input, .index = layer});
    program.results.push_back(layer);
  }
  return program;
}

class DynamicsRun final : public Run {
 public:
  DynamicsRun(Context& context, Dynamics dynamics) : context_(context), dynamics_(std::move(dynamics)) {
    for (std::size_t layer = 0; layer < dynamics_.rates.results.size(); ++layer) {
      state_.push_back(std::move(dynamics_.inputs[layer]));
    }
  }

  void advance(std::int64_t steps) override {
    if (steps == 0 && checked_) return;
    StatusRequest status = context_.request_status();
    status.finite = true;
    // The copy also gives a layer of one channel the run's shape.
    if (steps == 0) state_ = sweep(copies_of(state_.size()), Ending::store).map(state_, status);
    for (; steps > 0; --steps) step(steps == 1 ? status : StatusRequest{});
    context_.read_status(status);
    checked_ = true;
  }

  bool settled(double tolerance) override {
    if (!stillness_ || tolerance != tolerance_) {
      tolerance_ = tolerance;
      const double rounded = tolerance_in(dynamics_.stepping.precision, tolerance);
      stillness_.emplace(sweep(Extension(dynamics_).stillness(rounded), Ending::fold));
    }
    return stillness_->reduce(inputs(state_, state_), Reduction::min) > 0;
  }

  Probe probe(Index row, Index col) override {
    const double x = read_cells(*state_.front(), {.row = row, .col = col}).front();
    return {x, x};
  }

  Result finish(std::int64_t steps, bool /*with_state*/) override {
    advance(steps);
    return {.layers = std::move(state_)};
  }

 private:
  Sweep sweep(const Program& program, Ending ending) const {
    const Stepping& stepping = dynamics_.stepping;
    return {context_, {stepping.shape, stepping.precision, stepping.boundary}, program, ending};
  }

  Layers inputs(const Layers& trial, const Layers& total) const {
    Layers all = dynamics_.inputs;
    std::ranges::copy(trial, all.begin());
    all.insert(all.end(), state_.begin(), state_.end());
    all.insert(all.end(), total.begin(), total.end());
    all.push_back(dynamics_.stepping.mask);
    return all;
  }

  void prepare_stages() {
    const std::vector<StageTimes> all = stages_of(dynamics_.stepping);
    for (const StageTimes& times : all) {
      stages_.push_back(sweep(Extension(dynamics_).stage(times, &times == &all.back()), Ending::store));
    }
  }

  void step(const StatusRequest& status) {
    if (stages_.empty()) prepare_stages();
    Layers trial = state_;
    Layers total = state_;
    for (const Sweep& stage : stages_) {
      total = stage.map(inputs(trial, total), &stage == &stages_.back() ? status : StatusRequest{});
      trial.assign(total.begin() + std::ssize(state_), total.end());
      total.resize(state_.size());
    }
    state_ = std::move(total);
  }

  Context& context_;
  Dynamics dynamics_;  // Without the layers.
  Layers state_;
  bool checked_ = false;
  std::vector<Sweep> stages_;
  std::optional<Sweep> stillness_;
  double tolerance_ = 0;
};

}  // namespace

std::unique_ptr<Run> start_dynamics(Context& context, const Dynamics& dynamics) {
  return std::make_unique<DynamicsRun>(context, dynamics);
}

}  // namespace cnum::cuda
