// The adjoint of a few steps of a gene or dynamics.
#pragma once

#include <variant>

#include "backends/interface/plan_cache.h"
#include "backends/ir/passes/adjoint_step.h"
#include "backends/ir/passes/form.h"
#include "vm/gradients/tape.h"

namespace cnum::gradients {

using Equations = std::variant<Gene, Dynamics>;

ArraySlots arrays_of(Equations& equations);
// Of dynamics that estimate their errors, without those.
std::size_t layer_count(const Equations& equations);
std::unique_ptr<Run> start_run(Backend& backend, const Equations& equations);

class RunAdjoints {
 public:
  // The operands' inputs are the arrays_of() the equations, and their outputs the layers and then a gene's y.
  void pull_back(Backward& backward, Equations equations, std::int64_t steps, const Tape::Operands& operands);

 private:
  class Pass;

  // Several steps at once can stay in the cache.
  struct Planned {
    ir::AdjointStep adjoint;
    int steps = 1;
    Plan plan;
  };

  struct Key {
    ir::Form form;
    ir::Unknowns unknowns;
    ir::Exponents exponents;

    bool operator==(const Key&) const = default;
  };

  PlanCache<ir::Form, StepPtr> steps_;
  PlanCache<Key, std::vector<Planned>> plans_;  // The longest is first. With none, each stage is pulled as a Map.
};

}  // namespace cnum::gradients
