#include "vm/numerics/step_choice.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "vm/numerics/integrator.h"

namespace cnum::numerics {
namespace {

// These are sizes of h times an eigenvalue.
constexpr double kMersonRadius = 3;         // It is stable within this, at any damped angle.
constexpr double kChebyshevWorthwhile = 4;  // Below this it saves too little to give up two orders for.
constexpr double kChebyshevFirstTry = 4.9;
constexpr double kChebyshevPerStage = 0.62;  // Times stages^2 - 1, with 5% to spare.
constexpr int kMersonStages = 5;

double chebyshev_radius(int stages) { return kChebyshevPerStage * (stages * stages - 1); }

// The power of the step by which the errors of a given time shrink.
double order_of(Method method) {
  return method == Method::euler ? 1 : method == Method::merson ? 4 : method == Method::rk4 ? 3 : 2;
}

}  // namespace

// A step's halo is its stages times their reach, and should stay small beside a tile.
StepChoice::StepChoice(std::optional<Method> given, double first_step, int reach)
    : given_(given),
      step_(first_step),
      most_stages_(reach == 0   ? 256
                   : reach == 1 ? 64
                   : reach == 2 ? 48
                                : 24) {}

void StepChoice::fit_stages(double stiffness, Stepping& stepping) const {
  stepping.stages = 0;
  if (stepping.method != Method::chebyshev) return;
  const auto least =
      static_cast<unsigned>(std::ceil(std::sqrt(1 + stepping.step * stiffness / kChebyshevPerStage) - 1e-9));
  const unsigned unit = std::max(1U, std::bit_floor(least) / 8);  // Each count needs a plan of its own.
  stepping.stages = std::max(2, static_cast<int>((least + unit - 1) / unit * unit));
}

double StepChoice::choose(double stiffness, double longest, Stepping& stepping) {
  step_ = std::min(step_, longest);
  const double longest_chebyshev = chebyshev_radius(most_stages_) / stiffness;
  const auto switch_to = [&](bool stiff) {
    is_stiff_ = stiff;
    good_stretches_ = 0;
    steps_ = 4;
    wait_ = next_wait_;
    next_wait_ = std::min(2 * next_wait_, 64);
  };
  if (doubts_bound_ && step_ / kMersonStages < longest_chebyshev / most_stages_) doubts_bound_ = false;
  if (is_stiff_ && step_ * stiffness < kChebyshevWorthwhile) {
    switch_to(false);
  } else if (is_stiff_ && step_ > longest_chebyshev && wait_ == 0) {
    // The bound may be far too high, as where a slope is nearly infinite but moves nothing.
    switch_to(false);
    doubts_bound_ = true;
    wait_ = 0;
  } else if (!given_ && !is_stiff_ && !doubts_bound_ && step_ * stiffness > kMersonRadius && wait_ == 0 &&
             longest * stiffness > kChebyshevFirstTry) {
    switch_to(true);
    step_ = std::max(step_, kChebyshevFirstTry / stiffness);
  }
  wait_ = std::max(0, wait_ - 1);

  stepping.method = given_.value_or(is_stiff_ ? Method::chebyshev : Method::merson);
  const double radius = given_ ? 0.9 * stability_limit(*given_) : kMersonRadius;
  chosen_step_ = stepping.step =
      doubts_bound_ ? step_ : std::min(step_, is_stiff_ ? longest_chebyshev : radius / stiffness);
  fit_stages(stiffness, stepping);
  constexpr double kMostStagesAStretch = 512;
  return is_stiff_ ? std::clamp(std::floor(kMostStagesAStretch / stepping.stages), 2.0, steps_) : steps_;
}

void StepChoice::learn(const Stepping& stepping, double badness, double least) {
  constexpr double kMostSteps = 128;
  const bool is_good = badness <= 1;
  const double factor =
      std::clamp(0.87 * std::pow(badness, -1 / (order_of(stepping.method) + 0.5)), doubts_bound_ ? 0.01 : 0.2, 3.0);
  const double wanted = std::max(stepping.step * factor, std::min(least, stepping.step * (is_good ? 2 : 0.7)));
  // A step that was cut short to land on a time says little against a longer one.
  const double before = step_;
  step_ = is_good && stepping.step < chosen_step_ && factor > 1 ? std::max(wanted, chosen_step_) : wanted;
  // Long stretches cost the least, but only while the step need not change.
  const bool is_steady = step_ < 1.25 * before;
  steps_ = !is_good    ? std::max(4.0, steps_ / 4)
           : is_steady ? std::min(kMostSteps, 2 * steps_)
                       : std::max(4.0, steps_ / 2);
  good_stretches_ = is_good ? good_stretches_ + 1 : 0;
  if (is_stiff_ && good_stretches_ == 4 && step_ < 2 * chosen_step_) next_wait_ = 1;
}

}  // namespace cnum::numerics
