// Stages know a cell's place only through fields.
#pragma once

#include "backends/ir/step.h"

namespace cnum::ir {

// Has the expression read `row` and `col` from fields that the step sets up, and likewise a few values that are made of
// both and never change. Afterwards it reads the first `layers` fields, and then only those that it needs.
void store_places(Expression& expression, int layers, Step& step);

}  // namespace cnum::ir
