#pragma once

#include <functional>

#include "vm/numerics/integrator.h"
#include "vm/numerics/ranges.h"

namespace cnum::numerics {

// Steps of the network's own length. It goes over to f64 where f32 would lose them, and probes whether dynamics are
// stable under them.
class EqualSteps final : public Integrator {
 public:
  struct Options {
    std::int64_t steps = 0;  // In all; at most, if it settles.
    bool settles = false;
    // What an earlier call found at its start, if that is to be trusted in place of a look at this one's.
    std::optional<bool> starts_wide;
    // Told a step that would do, if this one is unstable.
    std::function<void(double)> on_instability;
    // Shown the network of dynamics after 0, 4, 16, ... steps, and then now and again.
    std::function<void(const Network&)> inspect;
  };

  EqualSteps(Network& network, Options options);

  std::int64_t next_stretch(double until) override;
  void advance(std::int64_t steps) override;
  Run::Result finish(std::int64_t steps, bool with_state) override;
  void widen() override;

  Run& run() override { return *run_; }
  double time() const override { return static_cast<double>(taken_) * explicit_step(); }
  bool has_reached(double until) const override { return taken_ >= steps_to(until); }
  std::int64_t steps_to(double until) const override;
  double explicit_step() const override { return network_.stepping().step; }

 private:
  // Of dynamics, at the network's own state. Tells whether they need f64.
  bool review();
  bool would_lose_increments();
  // Whether all rates fall so fast, in f64, that the increments to come add up to nothing.
  bool is_coming_to_rest() const;

  Network& network_;
  Options options_;
  std::unique_ptr<Run> run_;
  Ranges ranges_;
  std::int64_t next_review_;
};

}  // namespace cnum::numerics
