// Takes a gene or dynamics through a call: how long, in what steps, and what is watched on the way.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "vm/instructions/cell_trace.h"
#include "vm/instructions/viewing.h"
#include "vm/numerics/integrator.h"

namespace cnum {

class RunDriver {
 public:
  // Gives the parts of a Moment that do not change.
  using ConstantParts = std::function<ArrayPtr(Moment::Part)>;

  struct Job {
    std::variant<Gene, Dynamics> equations;
    ConstantParts constant_parts;
    bool with_state = true;
    std::shared_ptr<const numerics::Timing> timing;
    // For dynamics that stand for a gene: the function that gives y. They then take a gene's steps.
    std::optional<minivm::Opcode> output;
  };

  // Runs to the end, and gives `trace` and `settled` to the call. The result has the call's precision.
  static Run::Result run(Call& call, const Job& job);

  static void foresee(const Call& call, Foresight& foresight);

 private:
  RunDriver(Call& call, const Job& job);

  // Nothing if its own choice of equal steps proved unstable. `longest_step` is then one that should do.
  std::optional<Run::Result> follow(double& longest_step);
  // Rounds the result to the call's precision.
  void store(Run::Result& result);
  void start_gene(double longest_step);
  void start_dynamics(double longest_step);
  void check_noise() const;
  // For dynamics that have no dt, but cannot have error control.
  double default_step(double longest_step);
  // The largest step times stiffness that is aimed at.
  double step_share() const { return job_.output ? 1 : 0.25; }
  // Ends the attempt if the network has become twice too stiff for that step.
  void inspect(const numerics::Network& network) const;
  // Sets the network's step, and gives the number of them.
  std::int64_t space_steps(double dt);
  void warn_of_instability(double stable_step) const;
  // `last` is the run's result, if it has ended.
  void look(const Run::Result* last = nullptr);
  double start_time() const { return call_.find("start") != nullptr ? call_.number("start") : 0; }
  std::int64_t next_stretch();
  void advance(std::int64_t steps);
  // Up to the end time at most.
  bool settle();
  Run::Result run_to_end(bool with_state);

  Call& call_;
  Viewing viewing_;
  numerics::Network network_;
  const Job& job_;
  bool settles_;
  double end_time_;  // T, or the limit of settling.
  bool has_equal_steps_ = true;
  bool has_default_steps_ = false;
  bool is_settled_ = false;
  bool checks_last_state_ = false;  // For whether its step is stable there.
  std::unique_ptr<numerics::Integrator> integrator_;
  CellTrace trace_;
};

}  // namespace cnum
