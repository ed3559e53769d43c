#include "backends/cpu/tiled_run.h"

#include <atomic>

#include "backends/base/error.h"
#include "backends/ir/passes/flatten.h"

namespace cnum::cpu {
namespace {

std::unique_ptr<Sweep> sweep_of(const TiledPlan& plan, const ir::Expression& expression, const Canvas& canvas,
                                bool forgives) {
  RoutineBuilder builder(canvas);
  std::vector<Value> inputs;
  for (const ir::FieldId field : expression.reads) {
    inputs.push_back(builder.input(field));
    if (!plan.scaled || plan.scaled->field != field) continue;
    inputs.back() =
        builder.sum(std::array{RoutineBuilder::times(plan.scaled->factor, inputs.back())}, plan.scaled->offset);
  }
  if (forgives) forgive_nans(*plan.step, expression, inputs, builder);
  builder.output(builder.splice(expression.graph, inputs).front());
  return Sweep::make(plan.context, canvas, builder.finish(), plan.step->precision);
}

template <class Cell>
class TiledRun final : public Run {
 public:
  TiledRun(std::shared_ptr<TiledPlan> plan, std::vector<Field> fields, ir::Parameters parameters)
      : plan_(std::move(plan)), step_(*plan_->step), fields_(std::move(fields)), parameters_(std::move(parameters)) {}

  ~TiledRun() override {
    for (auto& stepper : steppers()) {
      if (stepper && !stepper->is_small()) stepper.reset();
    }
  }

  void follow(const ir::Clock& clock) override {
    clock_ = clock;
    clock_.set(parameters_);
  }

  void advance(std::int64_t steps) override {
    if (!take(steps)) throw Diverged();
  }

  void advance_unchecked(std::int64_t steps) override {
    if (steps > 0) take(steps, false);
  }

  double measure(int index, double enough, const Rect& cells) override {
    const ir::Measure& measure = step_.measures[index];
    std::unique_ptr<Sweep>& sweep = plan_->measures[index];
    if (!sweep) sweep = sweep_of(*plan_, magnitude(step_, measure), plan_->scheme.canvas, true);
    const double unit = parameters_[measure.unit];
    const double largest = sweep->largest({fields_, parameters_}, cells, enough * unit);
    return largest >= enough * unit ? std::max(enough, largest / unit) : largest / unit;
  }

  Probe probe(Index row, Index col) override {
    const auto* array = std::get_if<ArrayPtr>(&fields_.front());
    const double state = array != nullptr ? read_cells(**array, {.row = row, .col = col}).front()
                                          : static_cast<Cell>(std::get<double>(fields_.front()));
    return {state, step_.output ? output().at({fields_, parameters_}, row, col, step_.shape.width) : state};
  }

  Result show(bool with_output) override {
    if (!is_whole_) take(0);
    Result result{with_output && step_.output ? output().compute({fields_, parameters_}, step_.shape) : nullptr};
    for (int layer = 0; layer < step_.layers; ++layer) result.layers.push_back(std::get<ArrayPtr>(fields_[layer]));
    return result;
  }

  void set_state(Arrays layers) override {
    std::ranges::move(layers, fields_.begin());
    is_checked_ = is_whole_ = false;
  }

  Result finish(std::int64_t steps, bool /*with_state*/) override {
    advance(steps);
    // What the output does not read is freed first, for it to use.
    spares_.clear();
    for (ir::FieldId field = step_.layers; step_.output && field < std::ssize(fields_); ++field) {
      if (std::ranges::count(step_.output->reads, field) == 0) fields_[field] = 0.0;
    }
    return show(true);
  }

  std::string_view path() const override { return plan_->scheme.path; }

 private:
  TiledPlan::Steppers<Cell>& steppers() { return std::get<TiledPlan::Steppers<Cell>>(plan_->steppers); }

  Sweep& output() {
    if (!plan_->output) {
      plan_->output =
          sweep_of(*plan_, *step_.output, Canvas::for_graph(step_.output->graph, step_.shape, step_.boundary), false);
    }
    return *plan_->output;
  }

  // Tells whether the state is then finite. Even with no steps, a pass checks the state and gives each layer an array
  // of the run's shape.
  bool take(std::int64_t steps, bool checks = true) {
    if (steps == 0 && is_checked_) return is_finite_;
    const Scheme& scheme = plan_->scheme;
    double operations = scheme.planes();  // Loading and storing.
    for (const PlaneStage& stage : scheme.stages) {
      operations += static_cast<double>(steps) * static_cast<double>(stage.routine.operations);
    }
    const int threads = plan_->context.workers().count_for(operations * static_cast<double>(step_.shape.cells()));
    const Tiling tiling = choose_tiling(scheme.canvas, scheme, sizeof(Cell), steps, threads);
    do {
      const Index now = std::min(steps, tiling.steps);
      steps -= now;
      take_pass(tiling, now, threads, steps == 0 && checks && !step_.is_exact);
    } while (steps > 0);
    is_checked_ = checks;
    is_whole_ = true;
    return is_finite_;
  }

  void take_pass(const Tiling& tiling, Index steps, int threads, bool checks_finite) {
    spares_.resize(step_.layers);
    for (std::shared_ptr<HostArray>& spare : spares_) {
      if (!spare) spare = std::make_shared<HostArray>(step_.shape, step_.precision);
    }
    if (std::ssize(steppers()) < threads) steppers().resize(threads);
    const std::vector<double> varying = clock_.table(steps);
    const typename TileStepper<Cell>::Pass pass{tiling,  steps,   {fields_, parameters_}, step_.first_varying,
                                                varying, spares_, checks_finite};
    const Canvas& canvas = plan_->scheme.canvas;
    const Index tiles = tiling.tiles_per_channel(canvas);
    is_finite_ = true;
    plan_->context.workers().for_each(tiles * canvas.channels, threads, [&](Index task, int worker) {
      std::unique_ptr<TileStepper<Cell>>& stepper = steppers()[worker];
      if (!stepper) stepper = std::make_unique<TileStepper<Cell>>(plan_->scheme, plan_->context.kernels<Cell>());
      if (!stepper->run(pass, task / tiles, tiling.tile(canvas, task % tiles))) is_finite_ = false;
    });
    // The next pass overwrites an old state, unless someone else still holds that.
    for (int layer = 0; layer < step_.layers; ++layer) {
      const Field old = std::exchange(fields_[layer], std::move(spares_[layer]));
      spares_[layer] = HostArray::if_unshared(old, step_.shape);
    }
    clock_.advance(steps);
    clock_.set(parameters_);
  }

  std::shared_ptr<TiledPlan> plan_;
  const ir::Step& step_;
  std::vector<Field> fields_;
  ir::Parameters parameters_;
  ir::Clock clock_;
  std::vector<std::shared_ptr<HostArray>> spares_;
  bool is_whole_ = false;  // Each layer is an array of the run's shape.
  bool is_checked_ = false;
  std::atomic<bool> is_finite_ = true;
};

}  // namespace

std::unique_ptr<Run> run_in_tiles(std::shared_ptr<TiledPlan> plan, std::vector<Field> fields,
                                  ir::Parameters parameters) {
  return with_cell_type(plan->step->precision, [&]<class Cell>(Cell) -> std::unique_ptr<Run> {
    return std::make_unique<TiledRun<Cell>>(std::move(plan), std::move(fields), std::move(parameters));
  });
}

}  // namespace cnum::cpu
