// Methods of integration. Each is an explicit Runge-Kutta method, written out as the stages of a Step.
#pragma once

#include "backends/ir/networks.h"
#include "backends/ir/step.h"

namespace cnum::ir {

// As in a Stepping.
struct MethodForm {
  Method kind = Method::euler;
  int stages = 0;
  bool estimates_error = false;

  bool operator==(const MethodForm&) const = default;
};

// Appends the numbers that the stages weigh by.
void add_weights(const MethodForm& method, double h, Parameters& parameters);

// Where in a step each stage takes the rates.
std::vector<Instant> instants_of(const MethodForm& method);

// Adds a stage for each rate that the method takes, and any layers for errors. `weight` is the first parameter from
// add_weights(). The rates read the varying parameters of the first stage, and each other gets its own after those.
void add_stages(const MethodForm& method, const Expression& rates, ParameterId weight, Step& step);

}  // namespace cnum::ir
