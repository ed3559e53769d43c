// An Euler step of a cellular neural network as one sum: x <- (1 - h) x + (h A) * y + h w.
#pragma once

#include "backends/cpu/tiled_run.h"
#include "backends/interface/plan_cache.h"
#include "backends/ir/passes/euler_cnn.h"

namespace cnum::cpu {

class FoldedPlan {
 public:
  FoldedPlan(Context& context, StepPtr step, ir::EulerCnn cnn);

  Context& context() const { return context_; }
  const ir::Step& step() const { return *step_; }
  const ir::EulerCnn& cnn() const { return cnn_; }

  // `gene` is cnn()'s for these parameters, but may have another start.
  std::unique_ptr<Run> start(Gene gene, ir::Parameters parameters);
  // w times `scale`.
  Field drive(const Gene& gene, double scale);

 private:
  // The weights of x and y in the sum.
  struct Pull {
    ParameterId keep = 0;
    minivm::Stencil column;  // If A is split, y is weighed by this first.
    minivm::Stencil rest;

    bool operator==(const Pull&) const = default;
  };

  Scheme scheme_for(const Pull& pull) const;

  Context& context_;
  StepPtr step_;
  ir::EulerCnn cnn_;
  Canvas canvas_;
  ir::FieldId drive_field_;
  PlanCache<minivm::Stencil, std::unique_ptr<Sweep>> drives_;
  PlanCache<Pull, std::shared_ptr<TiledPlan>> plans_;
};

}  // namespace cnum::cpu
