// What a tape records of numbers, and of their ways from arrays and into them. Each gives 0 if nothing varies.
#pragma once

#include <string>

#include "vm/gradients/tape.h"

namespace cnum::gradients {

// A number that moves by `slope` times as much as that variable.
struct Share {
  Variable variable = 0;
  double slope = 0;
};
Variable record_sum(Tape& tape, std::vector<Share> shares);
// The first of a row of variables that stand for these.
Variable record_list(Tape& tape, std::vector<Variable> variables);

Variable record_reduction(Tape& tape, Map map, Reduction reduction, double result);
// The first of a variable for each cell of the region, in reading order.
Variable record_cells(Tape& tape, const ArrayPtr& array, const Region& region);
// The array's cells were written from the variables from `first` on.
void record_upload(Tape& tape, const ArrayPtr& array, Variable first);

// For the results of work that has no gradient. If the loss depends on them, the backward pass throws Error(cause).
Variable barred_numbers(Tape& tape, Index count, const std::string& cause);
ArrayPtr barred_copy(Tape& tape, const ArrayPtr& array, const std::string& cause);

}  // namespace cnum::gradients
