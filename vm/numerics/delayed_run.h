// Runs dynamics that have delays. Each step is an ordinary run on the back end, whose inputs are the past states at a
// few times within that step.
#pragma once

#include "vm/numerics/network.h"

namespace cnum::numerics {

class DelayedRun final : public Run {
 public:
  // Unless it takes plain Euler steps, the network's step is no longer than any of its delays. `past` may be empty.
  DelayedRun(Network network, Past past);

  // Throws Error if the past cannot fit in memory, in a run of equal steps for that time.
  static void check_room(const Network& network, double time);

  void advance(std::int64_t steps) override;
  double measure(int index, double enough, const Rect& cells) override;
  Probe probe(Index row, Index col) override;
  Result show(bool with_output) override;
  void set_state(Arrays layers) override { now_.set_state(layers); }
  std::string_view path() const override { return path_; }

  // It goes on changing with the run.
  std::shared_ptr<const Past> past() const { return past_; }
  const Arrays& inputs() const { return now_.dynamics()->inputs; }

 private:
  void step();
  // Adds the present to the past. `delayed` are what the delays give now, if that is known.
  void arrive(const Arrays& delayed, Arrays rates_before);
  Arrays delayed_at(double time) const;
  void add_errors(std::span<const ArrayPtr> errors);

  Network now_;
  std::shared_ptr<Past> past_;
  double first_time_;
  std::int64_t taken_ = 0;
  std::vector<double> shares_;  // Of a step: where the past is looked up. The first is 0.
  minivm::Graph rates_;         // Each delay is the polynomial through those, and their weights are further parameters.
  Arrays errors_;
  std::string_view path_ = "maps";
};

}  // namespace cnum::numerics
