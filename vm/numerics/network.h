#pragma once

#include "backends/interface/backend.h"
#include "backends/ir/minivm_builder.h"
#include "vm/numerics/forcing.h"
#include "vm/numerics/past.h"

namespace cnum::numerics {

// A layer as it was some time ago.
struct Delay {
  int layer = 0;
  double lag = 0;

  auto operator<=>(const Delay&) const = default;
};

// What the rates of dynamics depend on beside the present state.
struct Timing {
  Forcing forcing;
  std::vector<Delay> delays;  // They are the inputs that follow the layers.

  double shortest_lag() const { return delays.empty() ? HUGE_VAL : std::ranges::min(delays, {}, &Delay::lag).lag; }
  double longest_lag() const { return delays.empty() ? 0 : std::ranges::max(delays, {}, &Delay::lag).lag; }
};

// A gene or dynamics on its back end, which can be started anew with another step, state or precision.
class Network {
 public:
  // `timing` is null if the rates depend on nothing else.
  Network(Backend& backend, std::variant<Gene, Dynamics> equations, std::shared_ptr<const Timing> timing = nullptr);

  Backend& backend() const { return backend_; }
  // One of the two is null.
  const Gene* gene() const { return std::get_if<Gene>(&equations_); }
  const Dynamics* dynamics() const { return std::get_if<Dynamics>(&equations_); }
  Stepping& stepping() {
    return std::visit([](auto& own) -> Stepping& { return own.stepping; }, equations_);
  }
  const Stepping& stepping() const { return gene() != nullptr ? gene()->stepping : dynamics()->stepping; }
  // That of the call's results.
  Precision stored_precision() const { return stored_precision_; }
  int layer_count() const { return gene() != nullptr ? 1 : static_cast<int>(dynamics()->rates.results.size()); }

  const Timing& timing() const;
  bool is_autonomous() const { return timing_ == nullptr; }

  std::unique_ptr<Run> start() const;
  // Where start() starts from.
  Arrays state() const;
  // Any layers after its own are ignored.
  void set_state(const Arrays& layers);

  // When start() starts. The rates of dynamics() are those of that time, without their noise.
  double elapsed() const { return elapsed_; }
  std::int64_t steps() const { return steps_; }
  void set_time(double elapsed, std::int64_t steps);
  // Takes the state and the past of a run from start(), which has come to that time.
  void catch_up(Run& run, double elapsed, std::int64_t steps);
  // Keeps the forcing to one side of a jump, however the times of the stages are rounded.
  void hold_time_within(double earliest, double latest);

  // For a run with delays: what they give now, and the dynamics with the forcing to come.
  void set_delayed(const Arrays& states);
  Dynamics forced() const;
  bool is_single() const { return stepping().precision == Precision::f32 && (gene() == nullptr || !gene()->bits); }
  // Makes all its arrays f64.
  void widen();

  // For dynamics: the largest |x'| of each layer, in the cells that evolve.
  std::vector<double> speeds() const;
  // For dynamics: that layer's x', or 0 where it does not evolve.
  Map rate_of(int layer) const;
  // For dynamics: a Map of the builder's node, whose inputs are the network's. It is 0 in the cells that do not evolve.
  Map where_evolving(minivm::Builder& builder, minivm::NodeId node) const;

 private:
  Backend& backend_;
  std::variant<Gene, Dynamics> equations_;
  Precision stored_precision_;
  std::shared_ptr<const Timing> timing_;
  std::shared_ptr<const Past> past_;
  double elapsed_ = 0;
  std::int64_t steps_ = 0;
  double earliest_ = 0;
  double latest_ = HUGE_VAL;
};

}  // namespace cnum::numerics
