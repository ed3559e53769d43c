// Methods of integration. Each is an explicit Runge-Kutta method, given by its Butcher tableau.
#pragma once

#include "backends/ir/networks.h"
#include "backends/ir/step.h"

namespace cnum::ir {

// Appends h times each entry of the tableau.
void add_weights(Method method, double h, Parameters& parameters);

// Adds a stage for each rate that the method takes. `weight` is the first parameter from add_weights().
void add_stages(Method method, const Expression& rates, ParameterId weight, Step& step);

}  // namespace cnum::ir
