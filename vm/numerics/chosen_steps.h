#pragma once

#include "vm/numerics/integrator.h"
#include "vm/numerics/populations.h"
#include "vm/numerics/ranges.h"
#include "vm/numerics/step_choice.h"
#include "vm/numerics/stiffness.h"

namespace cnum::numerics {

// Steps of dynamics under error control. A whole stretch is tried at once, so that a back end can keep its cells in the
// cache, and is tried again with shorter steps if its errors were too large.
//
// Each cell adds up the sizes of its steps' errors. By the end, that sum may be `error` times the layer's range. Until
// then a budget grows toward that, and a stretch may use what it adds to the budget and some of what is unspent.
class ChosenSteps final : public Integrator {
 public:
  struct Options {
    double error = 0;
    std::optional<Method> method;
    double time = 0;  // At most, if it settles.
    bool settles = false;
    bool is_traced = false;  // So each step's state is a result.
  };

  ChosenSteps(Network& network, const Options& options);

  std::int64_t next_stretch(double goal) override;
  void advance(std::int64_t steps) override;
  Run::Result finish(std::int64_t steps, bool with_state) override;
  void widen() override;

  Run& run() override;
  double time() const override {
    return left_ == 0 ? end_ : end_ - static_cast<double>(left_) * network_.stepping().step;
  }
  bool has_reached(double until) const override { return time() >= until; }
  std::int64_t steps_to(double until) const override;
  double explicit_step() const override { return std::min(choice_.step(), 1 / stiffness_); }

 private:
  struct Trial {
    std::unique_ptr<Run> run;
    Arrays layers;  // The state, then the errors.
    Ranges ranges;
    // Only if a rate can jump: each layer's largest rate at the start or the end, and its largest error in a step.
    std::vector<double> speeds;
    std::vector<double> offsets;
    double error = HUGE_VAL;  // The largest, as a share of its layer's range.
  };

  // Sets the network's method and step, and gives their number. It may bring `until` forward.
  std::int64_t plan(double& until);
  // `until`, or the time of a jump of the forcing that so many steps would meet before.
  double stop_at_jump(double until, double steps);
  Trial attempt(std::int64_t steps);
  // `share` of each cell's largest error among the layers, over the range; and what it has spent so far.
  Map errors_of(const Trial& trial, double share) const;
  // The share of a trial's error that can still be there after so much more time.
  double lasting_share(const Trial& trial, std::int64_t steps, double time_left) const;
  // The share of the run's error that may be spent by that time.
  double budget(double time) const;
  double allowance(double duration) const;
  // What rounding alone may add to a trial's error.
  double noise_of(const Trial& trial, std::int64_t steps) const;
  // What a layer's errors are measured against: its range, unless that is too small to be met.
  double scale_of(const Trial& trial, std::size_t layer) const;
  // If a rate jumps, no step is short enough for its estimate. This one moves the state by less than the error.
  double step_for_jumps(const Trial& trial) const;
  // A layer that jumps to and fro sits beside its true value. This is how far that carries the others in the whole run.
  double drift_of(const Trial& trial) const;
  // A time that is short, but which the sum of the steps can still tell from none.
  double moment() const { return 3e-6 * (end_ + 1e-3 * options_.time); }
  bool keeps_jumping() const { return chattering_steps_ > 500; }
  void note_jumps(const Trial& trial, std::int64_t chattering_steps);
  // Throws Error if the steps are so short that the run would seem to hang.
  void check_progress() const;

  Network& network_;  // Its state is that at the start of the stretch under way.
  Options options_;
  Populations populations_{network_};
  StiffnessBound bound_;
  double stiffness_;
  StepChoice choice_;
  bool can_jump_;
  std::vector<bool> is_held_;  // By layer: its whole range comes from jumping to and fro.
  bool errors_fade_;
  double longest_step_ = HUGE_VAL;
  Ranges ranges_;
  ArrayPtr spent_;  // By each cell.
  double most_spent_ = 0;
  double first_duration_ = 0;
  std::int64_t chattering_steps_ = 0;  // Those that were accepted only by step_for_jumps().
  bool is_chattering_ = false;

  double end_ = 0;  // Of the stretch under way, or else of the last.
  std::int64_t left_ = 0;
  Trial accepted_;
  // At the present state. If the steps within a stretch are looked at, it takes them once more.
  std::unique_ptr<Run> run_;
};

}  // namespace cnum::numerics
