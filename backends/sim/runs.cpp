#include "backends/sim/runs.h"

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "backends/interface/map_run.h"
#include "backends/ir/passes/fields.h"
#include "backends/sim/analogue/execution.h"
#include "backends/sim/sim.h"

namespace cnum::sim {
namespace {

using minivm::NodeId;
using minivm::Opcode;

class ArrayRun final : public MapRun {
 public:
  ArrayRun(Ledger& ledger, Backend& maps, Backend& host, StepPtr step, Arrays fields, ir::Parameters parameters)
      : MapRun(maps, std::move(step), std::move(fields), std::move(parameters)), ledger_(ledger), host_(host) {}

  void advance(std::int64_t steps) override {
    // The ledger runs no program that it does not charge.
    if (ledger_.executes() && ledger_.checks_under_way > 0) return MapRun::advance(steps);
    StepState state = loaded();
    ledger_.run([&](Processor& pe) {
      pe.machine().advance(pe, state, steps);
      return Cells();
    });
    tick(steps);
    bool is_finite = true;
    for (ir::FieldId layer = 0; layer < step_->layers; ++layer) {
      const Cells& cells = state.fields[layer];
      fields_[layer] = ledger_.executes() ? array_of(host_, step_->shape, step_->precision, cells)
                                          : hollow_array(step_->shape, step_->precision);
      is_finite &=
          std::ranges::all_of(cells, [&](double cell) { return std::isfinite(round_to(step_->precision, cell)); });
    }
    if (!is_finite) throw Diverged();
  }

  // The machine only compares, in all cells, as its controller would. The number itself comes from the host, at no
  // cost.
  double measure(int index, double enough, const Rect& cells) override {
    const ir::Measure& measure = step_->measures[index];
    const bool found = reaches(measure, enough * parameters_[measure.unit]);
    if (!ledger_.executes() || (found && cells == Rect::of(step_->shape))) return enough;
    const Unaccounted free(ledger_);
    return MapRun::measure(index, enough, cells);
  }

  std::string_view path() const override { return "array"; }

 private:
  StepState loaded() const {
    StepState state{*step_, parameters_, clock_};
    for (const ir::FieldId field : step_->lasting_fields()) {
      Cells& cells = state.fields[field];
      if (!ledger_.executes()) continue;
      cells = read_cells(*fields_[field]);
      // A layer of one channel stands for each, and each goes its own way.
      for (std::size_t i = 0; field < step_->layers && std::ssize(cells) < step_->shape.cells(); ++i)
        cells.push_back(cells[i]);
    }
    return state;
  }

  bool reaches(const ir::Measure& measure, double limit) {
    if (measure.excuses) return !(backend_.reduce(map_of_calm(measure, limit), Reduction::min) > 0);
    StepState state = loaded();
    bool found = false;
    ledger_.run([&](Processor& pe) {
      found = pe.machine().reaches(pe, state, measure, limit);
      return Cells();
    });
    return found;
  }

  // True where a cell is excused or masked, or all its results are below the limit.
  Map map_of_calm(const ir::Measure& measure, double limit) const {
    ir::Parameters parameters = parameters_;
    parameters.push_back(limit);
    ir::FieldBuilder builder;
    const std::vector<NodeId> values = builder.splice(measure);
    const auto is_small = [&](NodeId value) {
      const NodeId size = builder.apply(Opcode::abs, value);
      return builder.apply(Opcode::less, size, builder.parameter(static_cast<ir::ParameterId>(parameters_.size())));
    };
    NodeId calm = is_small(values.front());
    for (std::size_t i = 1; i + 1 < values.size(); ++i)
      calm = builder.apply(Opcode::logical_and, calm, is_small(values[i]));
    calm = builder.apply(Opcode::logical_or, values.back(), calm);
    if (step_->mask)
      calm = builder.apply(Opcode::select, builder.input(*step_->mask), calm, builder.parameter(step_->one));
    return map_of(*step_, builder.expression({calm}), fields_, parameters);
  }

  Ledger& ledger_;
  Backend& host_;
};

// The host computes and is measured, and the array's run follows every call. If that executes, it is the one shown.
class ShadowedRun final : public Run {
 public:
  ShadowedRun(Ledger& ledger, Backend& host, std::unique_ptr<Run> real, std::unique_ptr<Run> shadow)
      : ledger_(ledger), host_(host), real_(std::move(real)), shadow_(std::move(shadow)) {}

  void follow(const ir::Clock& clock) override {
    shadow_->follow(clock);
    real_->follow(clock);
  }

  void advance(std::int64_t steps) override {
    shadow_->advance(steps);
    real_->advance(steps);
  }
  double measure(int index, double enough, const Rect& cells) override {
    shadow_->measure(index, enough, cells);
    return real_->measure(index, enough, cells);
  }
  Probe probe(Index row, Index col) override {
    const Probe own = shadow_->probe(row, col);
    return ledger_.executes() ? own : real_->probe(row, col);
  }
  Result show(bool with_output) override {
    Result own = shadow_->show(with_output);
    return ledger_.executes() ? own : real_->show(with_output);
  }
  void set_state(Arrays layers) override {
    if (ledger_.executes()) shadow_->set_state(layers);
    real_->set_state(std::move(layers));
  }
  Result finish(std::int64_t steps, bool with_state) override {
    Result own = shadow_->finish(steps, with_state);
    const bool is_checked = ledger_.specification().analogue && ledger_.checks_under_way == 0;
    Result result = real_->finish(steps, with_state || is_checked);
    for (std::size_t i = 0; is_checked && i < result.layers.size(); ++i) check_range(ledger_, host_, result.layers[i]);
    return ledger_.executes() ? own : result;
  }
  std::string_view path() const override { return shadow_->path(); }

 private:
  Ledger& ledger_;
  Backend& host_;
  std::unique_ptr<Run> real_;
  std::unique_ptr<Run> shadow_;
};

}  // namespace

ArrayPtr array_of(Backend& host, const Shape& shape, Precision precision, const Cells& cells) {
  const std::shared_ptr<Array> array = host.allocate(shape, precision);
  write_cells(*array, cells);
  return array;
}

void check_range(Ledger& ledger, Backend& host, const ArrayPtr& values) {
  const std::optional<Analogue>& analogue = ledger.specification().analogue;
  if (analogue) analogue::check_range(*analogue, largest(host, values), ledger.account);
}

Plan plan_on_array(Ledger& ledger, Backend& maps, Backend& host, const StepPtr& step) {
  const bool is_alone = ledger.executes() && !ledger.specification().analogue;
  return [&ledger, &maps, &host, step, real = is_alone ? Plan() : host.plan(step)](
             Arrays fields, ir::Parameters parameters) -> std::unique_ptr<Run> {
    constexpr int kWholeBits = 4;  // With the sign.
    if (step->fraction_bits && ledger.layout.word_bits == 0)
      ledger.layout.word_bits = *step->fraction_bits + kWholeBits;
    auto run = std::make_unique<ArrayRun>(ledger, maps, host, step, fields, parameters);
    if (!real) return run;
    return std::make_unique<ShadowedRun>(ledger, host, real(std::move(fields), std::move(parameters)), std::move(run));
  };
}

}  // namespace cnum::sim
