// The driver of a run, which genes and dynamics share: how long, in what steps, and what is watched on the way.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "vm/instructions/viewing.h"

namespace cnum {

Parameter time_operand();
const Parameter& boundary_option();
// `own`, then those that every network takes.
std::vector<Parameter> with_stepping_options(std::vector<Parameter> own);

// From a value that fits boundary_option(); null is the default.
Boundary boundary_of(const Value* value);

// The joint shape of these values and the call's mask. Throws Error if they do not fit, or are all numbers.
Shape network_shape(const Call& call, std::span<const Value> values);

// Throws Error if one step looks further than a back end allows.
void check_reach(const Margin& reach);

// Reads the stepping options. Make it before the tracer's boundary is set, as it computes the mask.
class RunDriver {
 public:
  RunDriver(Call& call, const Shape& shape);

  const Stepping& stepping() const { return stepping_; }
  // At most, if it settles.
  std::int64_t steps() const { return steps_; }

  // Gives the parts of a Moment that do not change.
  using ConstantParts = std::function<ArrayPtr(Moment::Part)>;

  // Takes the run to its end, and gives `trace` and `settled` to the call. The result has the call's precision.
  Run::Result follow(std::unique_ptr<Run> run, ConstantParts constant_parts, bool with_state);

 private:
  void choose_traced_cell();
  void note_trace();
  // `last` is the run's result, if it has ended.
  void look(const Run::Result* last = nullptr);
  void advance(std::int64_t steps);
  bool is_settled();
  bool settle();
  Run::Result run_to_end(bool with_state);

  Call& call_;
  Viewing viewing_;
  ConstantParts constant_parts_;
  std::unique_ptr<Run> run_;
  Stepping stepping_;
  bool settles_;
  double time_;         // T, or the limit of settling.
  std::int64_t steps_;  // To reach that time.
  std::int64_t taken_ = 0;
  std::optional<Region> traced_cell_;
  std::vector<double> trace_;
};

}  // namespace cnum
