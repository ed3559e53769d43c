#include "backends/cuda/step_run.h"

#include <cmath>

#include "backends/cuda/bounds.h"
#include "backends/cuda/patches/patch_kernel.h"
#include "backends/cuda/sweep.h"
#include "backends/cuda/uncoupled.h"
#include "backends/interface/map_run.h"
#include "backends/ir/passes/euler_cnn.h"
#include "backends/ir/passes/flatten.h"

namespace cnum::cuda {
namespace {

// What the runs of one Step share.
struct StepPlan {
  std::vector<ir::Stage> stages;
  std::optional<PatchKernel> kernel;
};

class StepRun final : public MapRun {
 public:
  // No step takes a cell out beyond `goal`, which may be infinite.
  StepRun(Backend& backend, Context& context, StepPtr step, std::shared_ptr<StepPlan> plan, Arrays fields,
          ir::Parameters parameters, double goal)
      : MapRun(backend, std::move(step), std::move(fields), std::move(parameters)),
        context_(context),
        plan_(std::move(plan)),
        goal_(goal) {}

  void advance(std::int64_t steps) override {
    advance_unchecked(steps);
    if (step_->is_exact || std::isfinite(bound())) return;
    status_ ? static_cast<void>(context_.read_status(*status_)) : MapRun::advance(0);
  }

  void advance_unchecked(std::int64_t steps) override {
    status_.reset();
    if (steps == 0) return;
    speed_.reset();
    const double next_bound = std::max(goal_, bound());
    for (std::int64_t fresh = steps; steps > 0 && !(plan_->kernel && plan_->kernel->is_ready(fresh)); fresh = 0) {
      interpret_step(--steps == 0, next_bound);
    }
    if (steps > 0) launch_steps(steps, next_bound);
  }

  // Once the VM has measured it will do so again, so the last launch of each stretch does that too.
  double measure(int index, double enough, const Rect& cells) override {
    const bool is_known = index == ir::kSpeed && std::exchange(measured_cells_, cells) == cells && speed_;
    return is_known ? speed_->speed() / parameters_[step_->measures[index].unit]
                    : MapRun::measure(index, enough, cells);
  }

  void set_state(Arrays layers) override {
    MapRun::set_state(std::move(layers));
    speed_.reset();
    status_.reset();
  }

  std::string_view path() const override { return is_generated_ ? "generated" : "sweeps"; }

 private:
  double bound() const {
    double most = 0;
    for (ir::FieldId layer = 0; layer < step_->layers; ++layer) most = std::max(most, bound_of(*fields_[layer]));
    return most;
  }

  void interpret_step(bool is_last, double next_bound) {
    if (step_->varying > 0) sweeps_.clear();
    for (std::size_t index = 0; index < plan_->stages.size(); ++index) {
      const ir::Stage& stage = plan_->stages[index];
      if (index == sweeps_.size()) sweeps_.emplace_back(context_, map_for(stage), Ending::store, may_contract(*step_));
      // A last stage that stores all layers can tell whether they are finite.
      if (is_last && index + 1 == plan_->stages.size() && std::ssize(stage.writes) == step_->layers) {
        status_ = context_.request_status();
        status_->finite = true;
      }
      const auto results = sweeps_[index].map(inputs_of(stage, fields_), status_.value_or(StatusRequest{}));
      for (std::size_t i = 0; i < results.size(); ++i) {
        results[i]->bound = next_bound;
        fields_[stage.writes[i]] = results[i];
      }
    }
    end_step();
  }

  void launch_steps(std::int64_t steps, double next_bound) {
    for (ArrayPtr& field : fields_) field = converted(backend_, field, step_->precision);
    const bool needs_verdict = !step_->is_exact && !std::isfinite(next_bound);
    PatchKernel::Result result =
        plan_->kernel->advance(fields_, parameters_, clock_, steps, {needs_verdict, measured_cells_});
    for (const auto& layer : result.layers) layer->bound = next_bound;
    std::ranges::copy(result.layers, fields_.begin());
    tick(steps);
    speed_ = std::move(result.speed);
    is_generated_ = true;
  }

  Context& context_;
  std::shared_ptr<StepPlan> plan_;
  double goal_;
  std::vector<Sweep> sweeps_;
  std::optional<StatusRequest> status_;  // If the interpreter has just looked at the whole state.
  std::optional<Rect> measured_cells_;
  std::shared_ptr<Findings> speed_;  // Of the present state in those cells.
  bool is_generated_ = false;
};

}  // namespace

Plan plan_steps(Backend& backend, Context& context, WideStencils& wide, const StepPtr& step) {
  auto plan = std::make_shared<StepPlan>();
  for (std::size_t index = 0; index < step->stages.size(); ++index) plan->stages.push_back(flattened(*step, index));
  if (std::optional<PatchProgram> program = PatchProgram::of(step)) plan->kernel.emplace(context, std::move(*program));
  return [&backend, &context, &wide, step, plan, cnn = ir::EulerCnn::of(*step)](
             Arrays fields, ir::Parameters parameters) -> std::unique_ptr<Run> {
    double goal = HUGE_VAL;
    if (cnn && cnn->is_standard(*step, parameters)) {
      Gene gene = cnn->gene(*step, fields, parameters);
      if (reach_of(gene.feedback).widest() == 0) {
        wide.sum_control(gene);
        return start_uncoupled(context, std::move(gene));
      }
      goal = bound_of_goal(gene);
    }
    return std::make_unique<StepRun>(backend, context, step, plan, std::move(fields), std::move(parameters), goal);
  };
}

}  // namespace cnum::cuda
