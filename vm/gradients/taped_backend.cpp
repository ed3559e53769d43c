#include "vm/gradients/taped_backend.h"

#include <algorithm>
#include <cmath>

#include "vm/gradients/maps.h"
#include "vm/gradients/operations.h"

namespace cnum::gradients {
namespace {

ArraySlots arrays_of(Operation& operation) {
  return std::visit([](auto& own) { return own.arrays(); }, operation);
}
ArraySlots arrays_of(Map& map) {
  ArraySlots slots;
  for (ArrayPtr& input : map.inputs) slots.push_back(&input);
  return slots;
}
using gradients::arrays_of;

// Work with its arrays taken out, so that only the tape holds those.
template <class Work>
class Hollow {
 public:
  Hollow(Work work, Arrays& taken) {
    for (ArrayPtr* array : arrays_of(work)) taken.push_back(std::move(*array));
    work_ = std::make_shared<const Work>(std::move(work));
  }

  Work filled(const Arrays& arrays) const {
    Work work = *work_;
    for (std::size_t i = 0; ArrayPtr * array : arrays_of(work)) *array = arrays[i++];
    return work;
  }

 private:
  std::shared_ptr<const Work> work_;
};

// Records a run in pieces, which end wherever its state is looked at. Their starts are checkpoints, and a piece grows
// as the root of the steps so far.
class TapedRun final : public Run {
 public:
  TapedRun(Tape& tape, RunAdjoints& adjoints, Equations equations)
      : tape_(tape),
        adjoints_(adjoints),
        equations_(std::move(equations)),
        run_(start_run(tape.backend(), equations_)) {
    if (const auto* dynamics = std::get_if<Dynamics>(&equations_)) signals_ = dynamics->signals;
  }

  void advance(std::int64_t steps) override {
    steps = advance_to_last_piece(steps);
    piece_ += steps;
    run_->advance(steps);
  }

  Result finish(std::int64_t steps, bool /*with_state*/) override {
    steps = advance_to_last_piece(steps);
    piece_ += steps;
    return recorded(run_->finish(steps, true));
  }

  Result show(bool with_output) override { return recorded(run_->show(with_output)); }

  void set_state(Arrays layers) override {
    go_on_from(layers);
    run_->set_state(std::move(layers));
  }

  double measure(int index, double enough, const Rect& cells) override { return run_->measure(index, enough, cells); }
  Probe probe(Index row, Index col) override { return run_->probe(row, col); }
  std::string_view path() const override { return run_->path(); }

 private:
  // Gives the steps that are left.
  std::int64_t advance_to_last_piece(std::int64_t steps) {
    constexpr std::int64_t kLeastPiece = 16;
    while (true) {
      const std::int64_t room = std::max<std::int64_t>(kLeastPiece, std::lround(std::sqrt(before_))) - piece_;
      if (steps <= room) return steps;
      run_->advance_unchecked(room);
      piece_ += room;
      steps -= room;
      show(false);
    }
  }

  Result recorded(Result result) {
    Arrays inputs;
    const Hollow hollow(equations_, inputs);
    const auto outputs_of = [layers = layer_count(equations_)](Result shown) {
      shown.layers.resize(layers);
      shown.layers.push_back(shown.output);
      return shown.layers;
    };
    tape_.record(
        inputs, outputs_of(result),
        [=, &backend = tape_.backend(), steps = piece_](const Arrays& arrays) {
          return outputs_of(start_run(backend, hollow.filled(arrays))->finish(steps, true));
        },
        [=, &adjoints = adjoints_, steps = piece_](Backward& backward, const Tape::Operands& operands) {
          adjoints.pull_back(backward, hollow.filled(operands.inputs), steps, operands);
        });
    go_on_from(result.layers);
    return result;
  }

  void go_on_from(const Arrays& layers) {
    before_ += std::exchange(piece_, 0);
    if (auto* gene = std::get_if<Gene>(&equations_)) {
      gene->start = layers.front();
      return;
    }
    auto& dynamics = std::get<Dynamics>(equations_);
    std::copy_n(layers.begin(), layer_count(equations_), dynamics.inputs.begin());
    dynamics.signals.at = [at = signals_.at, before = before_](Instant instant, std::span<double> values) {
      instant.step += before;
      at(instant, values);
    };
  }

  Tape& tape_;
  RunAdjoints& adjoints_;
  Equations equations_;  // From the start of the piece under way.
  std::unique_ptr<Run> run_;
  Signals signals_;  // From the start of the run.
  std::int64_t before_ = 0;
  std::int64_t piece_ = 0;
};

bool any_varies(const Tape& tape, const ArraySlots& arrays, const minivm::Variables& variables = {}) {
  return std::ranges::any_of(arrays, [&](const ArrayPtr* array) { return tape.varies(*array); }) ||
         std::ranges::any_of(variables, [&](const auto& entry) { return tape.varies(entry.second); });
}

}  // namespace

ArrayPtr TapedBackend::map(const Map& operation) {
  ArrayPtr result = real_.map(operation);
  Arrays inputs;
  const Hollow hollow(operation, inputs);
  Tape::Pull pull;
  if (tape_.varies(operation)) {
    pull = [hollow](Backward& backward, const Tape::Operands& operands) {
      pull_back(backward, hollow.filled(operands.inputs), operands.seeds, operands.adjoints);
    };
  }
  const auto redo = [this, hollow](const Arrays& arrays) { return Arrays{real_.map(hollow.filled(arrays))}; };
  tape_.record(inputs, {result}, redo, pull);
  return result;
}

ArrayPtr TapedBackend::perform(const Operation& operation) {
  Operation own = operation;
  const bool varies = any_varies(tape_, arrays_of(own));
  // These have the adjoints of what they are lowered to.
  if (varies && (std::holds_alternative<Transposition>(own) || std::holds_alternative<Spreading>(own) ||
                 std::holds_alternative<Accumulation>(own) || std::holds_alternative<Overlay>(own)))
    return Backend::perform(operation);
  ArrayPtr result = real_.perform(operation);
  Arrays inputs;
  const Hollow hollow(std::move(own), inputs);
  Tape::Pull pull;
  if (varies) {
    pull = [hollow](Backward& backward, const Tape::Operands& operands) {
      pull_back(backward, hollow.filled(operands.inputs), operands.outputs[0], operands.seeds[0], operands.adjoints);
    };
  }
  const auto redo = [this, hollow](const Arrays& arrays) { return Arrays{real_.perform(hollow.filled(arrays))}; };
  tape_.record(inputs, {result}, redo, pull);
  return result;
}

ArrayPtr TapedBackend::noise(const Noise& operation) {
  const auto redo = [this, operation](const Arrays&) { return Arrays{real_.noise(operation)}; };
  const Arrays outputs = redo({});
  tape_.record({}, outputs, redo, {});
  return outputs.front();
}

std::unique_ptr<Run> TapedBackend::start(const Gene& gene) {
  Equations equations = gene;
  if (!gene.variables &&
      !any_varies(tape_, arrays_of(equations), gene.output ? gene.output->variables : minivm::Variables()))
    return real_.start(gene);
  return std::make_unique<TapedRun>(tape_, runs_, std::move(equations));
}

std::unique_ptr<Run> TapedBackend::start(const Dynamics& dynamics) {
  Equations equations = dynamics;
  if (!any_varies(tape_, arrays_of(equations), dynamics.rates.variables)) return real_.start(dynamics);
  return std::make_unique<TapedRun>(tape_, runs_, std::move(equations));
}

}  // namespace cnum::gradients
