#pragma once

#include <optional>

#include "backends/ir/networks.h"

namespace cnum::numerics {

// Chooses the method and the steps of the next stretch from the errors of the last ones. Merson's method serves until
// its stability, and not its error, limits the step. Then Chebyshev's is tried, and kept while it is the cheaper.
class StepChoice {
 public:
  // `reach` is how far the rates look, in cells.
  StepChoice(std::optional<Method> given, double first_step, int reach);

  // The step that the errors would allow.
  double step() const { return step_; }

  // Sets the method, the stages and the step, and gives the number of steps. `stiffness` bounds the eigenvalues.
  double choose(double stiffness, double longest, Stepping& stepping);
  // After the step was shortened.
  void fit_stages(double stiffness, Stepping& stepping) const;
  // `badness` is the stretch's error over what it was allowed. Errors never shorten the step below `least`.
  void learn(const Stepping& stepping, double badness, double least);

 private:
  std::optional<Method> given_;
  double step_;
  double chosen_step_ = 0;
  int most_stages_;
  double steps_ = 4;
  bool is_stiff_ = false;
  bool doubts_bound_ = false;  // Merson's method is doing well far past the bound on the stiffness.
  int wait_ = 0;               // Stretches until the other method may be tried.
  int next_wait_ = 1;
  int good_stretches_ = 0;  // In a row, by this method.
};

}  // namespace cnum::numerics
