// The adjoint of a Step is a Step. From the states that some steps began with, it takes their stages once more, and
// then carries the adjoints of the layers back through them.
#pragma once

#include "backends/ir/passes/adjoint.h"
#include "backends/ir/step.h"

namespace cnum::ir {

struct AdjointStep {
  // What a field holds. The kinds before `constant` are the layers.
  struct Role {
    enum class Kind : std::uint8_t {
      adjoint,    // Of that layer or constant field. The latter's is only added to.
      share,      // Each cell's share of the slope by that parameter; likewise.
      operand,    // Of that one of the weighings. It is only written.
      seed,       // Likewise.
      constant,   // That field.
      state,      // That layer, as step `at` began.
      value,      // That field, as stage `at` wrote it.
      of_scratch  // The adjoint of that field.
    };

    Kind kind = Kind::adjoint;
    int index = 0;
    int at = 0;

    auto operator<=>(const Role&) const = default;
  };

  // A stencil with unknown weights. The step writes its operand and its seed only where there is no cheaper way.
  struct Weighed {
    Weighing weighing;
    std::optional<std::vector<FieldId>> reads;  // If the operand can be computed from these fields of the forward step.
    std::optional<FieldId> seed;                // If the seed is this field as the run gets it,
    std::vector<ParameterId> factors;           // times these.
  };

  // Its parameters are those of the first step, the varying ones of each later step, and then step.constants.
  Step step;
  std::vector<Role> roles;  // Of the fields that a run must be given.
  std::vector<Weighed> weighings;
};

// The unknowns of an expression of a step. `fields` has an input for each of the step's fields.
Unknowns unknowns_of(const Expression& expression, const Unknowns& fields);

// Of so many steps in a row, which have that many parameters. Nothing unless each stage has_own_adjoint(). Unknown
// weights allow only one step. All that stages write must be among the unknowns.
std::optional<AdjointStep> adjoint_of(const Step& step, int steps, int parameters, const Unknowns& unknowns,
                                      const Exponents& exponents);

}  // namespace cnum::ir
