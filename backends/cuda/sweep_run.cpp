#include "backends/cuda/sweep_run.h"

#include "backends/cuda/sweep.h"
#include "backends/interface/map_run.h"
#include "backends/ir/passes/flatten.h"

namespace cnum::cuda {
namespace {

using Stages = std::shared_ptr<const std::vector<ir::Stage>>;

class SweepRun final : public MapRun {
 public:
  SweepRun(Backend& backend, Context& context, StepPtr step, Stages stages, Arrays fields, ir::Parameters parameters)
      : MapRun(backend, std::move(step), std::move(fields), std::move(parameters)),
        context_(context),
        stages_(std::move(stages)) {}

  void advance(std::int64_t steps) override {
    // A last stage that stores all layers can tell whether they are finite.
    const bool checks_itself = steps > 0 && std::ssize(stages_->back().writes) == step_->layers;
    StatusRequest status = context_.request_status();
    for (; steps > 0; --steps) {
      if (step_->counter) sweeps_.clear();
      for (std::size_t index = 0; index < stages_->size(); ++index) {
        const ir::Stage& stage = (*stages_)[index];
        if (index == sweeps_.size()) sweeps_.emplace_back(context_, map_for(stage), Ending::store);
        status.finite = checks_itself && steps == 1 && index + 1 == stages_->size();
        Arrays results = sweeps_[index].map(inputs_of(stage, fields_), status);
        for (std::size_t i = 0; i < results.size(); ++i) fields_[stage.writes[i]] = std::move(results[i]);
      }
      end_step();
    }
    checks_itself ? static_cast<void>(context_.read_status(status)) : MapRun::advance(0);
  }

  std::string_view path() const override { return "sweeps"; }

 private:
  Context& context_;
  Stages stages_;
  std::vector<Sweep> sweeps_;
};

}  // namespace

Plan plan_sweeps(Backend& backend, Context& context, StepPtr step) {
  auto stages = std::make_shared<std::vector<ir::Stage>>();
  for (std::size_t index = 0; index < step->stages.size(); ++index) stages->push_back(flattened(*step, index));
  return [&backend, &context, step = std::move(step), stages](Arrays fields, ir::Parameters parameters) {
    return std::make_unique<SweepRun>(backend, context, step, stages, std::move(fields), std::move(parameters));
  };
}

}  // namespace cnum::cuda
