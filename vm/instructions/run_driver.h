// Takes a gene or dynamics through a call: how long, in what steps, and what is watched on the way.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "vm/instructions/viewing.h"
#include "vm/numerics/integrator.h"

namespace cnum {

class RunDriver {
 public:
  // Gives the parts of a Moment that do not change.
  using ConstantParts = std::function<ArrayPtr(Moment::Part)>;

  // Runs to the end, and gives `trace` and `settled` to the call. The result has the call's precision.
  static Run::Result run(Call& call, const std::variant<Gene, Dynamics>& equations, const ConstantParts& constant_parts,
                         bool with_state);

  static void foresee(const Call& call, Foresight& foresight);

 private:
  RunDriver(Call& call, std::variant<Gene, Dynamics> equations, ConstantParts constant_parts);

  // Nothing if a gene's own choice of step proved unstable. `longest_step` is then one that should do.
  std::optional<Run::Result> follow(bool with_state, double& longest_step);
  // Rounds the result to the call's precision.
  void store(Run::Result& result);
  void start_gene(double longest_step);
  void start_dynamics();
  // Sets the network's step, and gives the number of them.
  std::int64_t space_steps(double dt);
  void warn_of_instability(double stable_step) const;
  void choose_traced_cell();
  void note_trace();
  // `last` is the run's result, if it has ended.
  void look(const Run::Result* last = nullptr);
  std::int64_t next_stretch();
  void advance(std::int64_t steps);
  // Up to the end time at most.
  bool settle();
  Run::Result run_to_end(bool with_state);

  Call& call_;
  Viewing viewing_;
  numerics::Network network_;
  ConstantParts constant_parts_;
  bool settles_;
  double end_time_;  // T, or the limit of settling.
  bool has_equal_steps_ = true;
  bool is_settled_ = false;
  bool checks_last_state_ = false;  // For whether its step is stable there.
  std::unique_ptr<numerics::Integrator> integrator_;
  std::optional<Region> traced_cell_;
  std::vector<double> trace_;
};

}  // namespace cnum
