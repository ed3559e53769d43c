#pragma once

#include <functional>

#include "vm/learning/objective.h"

namespace cnum::learning {

struct SearchOptions {
  Weights given;
  Freedom freedom;
  std::uint64_t seed = 1;
  std::int64_t budget = 1;  // Of trials: runs of the gene.
  double goal = 0;          // An error that is small enough.
};

// The best so far.
struct Finding {
  Weights weights;
  double error = HUGE_VAL;
  // How far z may move either way, as a share of the weights' norm, with the error still within the goal.
  double margin = 0;
  std::int64_t trials = 0;
};

// First fits the lesson, by CMA-ES with restarts, in ever freer spaces. If a black and white target is met, it then
// widens the margin. `finding` is kept up to date, for a search that is interrupted; `report` follows each generation.
void search(Objective& objective, const SearchOptions& options, Finding& finding, const std::function<void()>& report);

}  // namespace cnum::learning
