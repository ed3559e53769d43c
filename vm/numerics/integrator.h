#pragma once

#include <cstdint>

#include "vm/numerics/network.h"

namespace cnum::numerics {

// Takes a network through time, in stretches of equal steps.
class Integrator {
 public:
  virtual ~Integrator() = default;

  // Readies the next stretch, unless one is under way, and gives the steps that are left of it. It ends no later than
  // with the first step that reaches `until`, which is not reached yet.
  virtual std::int64_t next_stretch(double until) = 0;
  // Takes some or all of those steps.
  virtual void advance(std::int64_t steps) = 0;
  // Likewise all, perhaps none, and ends the run.
  virtual Run::Result finish(std::int64_t steps, bool with_state) = 0;
  // Goes on in f64. Only between stretches.
  virtual void widen() = 0;

  // At the present state, to look at. Its first layers are the network's.
  virtual Run& run() = 0;
  virtual double time() const = 0;
  virtual bool has_reached(double until) const = 0;
  // In all, to reach that time. It may be a guess.
  virtual std::int64_t steps_to(double until) const = 0;
  // The longest that Euler's method could take stably, if that is known to be shorter than the present step.
  virtual double explicit_step() const = 0;

  std::int64_t taken() const { return taken_; }

 protected:
  std::int64_t taken_ = 0;
};

// The largest h |eigenvalue| at which a method still damps what the equation damps without turning it.
constexpr double stability_limit(Method method) {
  return method == Method::rk4 ? 2.785 : method == Method::merson ? 3.548 : 2;
}

// How many equal steps of at most `dt` make up a time.
inline double steps_for(double time, double dt) { return time > 0 ? std::max(1.0, std::ceil(time / dt - 1e-6)) : 0; }

}  // namespace cnum::numerics
