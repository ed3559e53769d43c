#pragma once

#include <deque>

#include "vm/numerics/integrator.h"
#include "vm/numerics/ranges.h"

namespace cnum::numerics {

// Judges whether a run has come to rest. With a tolerance, that is when every |x'| is below it. With none, it waits for
// the largest rate to fall to a hundredth of its peak. Then it looks at the state at ever longer intervals, and adds up
// how far the state will yet move if the moves go on shrinking as they have.
class Settling {
 public:
  // Before the first step. `limit` is the time at which is_converging() may be asked.
  Settling(Network& network, Integrator& integrator, std::optional<double> tolerance, double limit);

  // Between stretches. It may widen the run. `is_last` says that it will not be asked again.
  bool is_settled(bool is_last = false);
  // Whether the run is on its way to rest, so that it should have twice the time.
  bool is_converging();

 private:
  struct Look {
    double time;
    Arrays layers;
  };

  // The speed at a time.
  using Sample = std::pair<double, double>;

  void note_speed(double speed);
  // Whether a step moves no cell by more than that many roundings.
  bool is_within(double roundings, double speed);
  bool is_near_rest(double speed);
  // Whether some cell has kept its pace through the last three intervals.
  bool lingers(int layer);
  // Of a number of that size: the least move that is more than rounding.
  double resolution(double size) const;
  // What settling is judged by, as it is now. It joins the ranges.
  Arrays shown();

  Network& network_;
  Integrator& integrator_;
  std::optional<double> tolerance_;
  double limit_;
  Arrays start_;  // Until it joins the ranges.
  Ranges ranges_;
  double peak_ = 0;
  double next_sample_ = 0;
  std::vector<Sample> samples_;
  double quiet_since_ = 0;
  std::deque<Look> looks_;
  std::int64_t patience_ = 0;  // The steps that a run may take while it only might converge.
};

}  // namespace cnum::numerics
