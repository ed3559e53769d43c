#include "vm/numerics/equal_steps.h"

#include <algorithm>

#include "vm/numerics/delayed_run.h"
#include "vm/numerics/stiffness.h"

namespace cnum::numerics {
namespace {

// A long run is taken in stretches, so that it ends soon after its state is lost.
constexpr std::int64_t kStretch = 1024;

// A gene's state is about 1, and each step can shift it by a rounding, always the same way. All those shifts should be
// less than Euler's own error, which is about a tenth of the step, and than 0.05%.
bool would_drift(double step, double steps) { return steps > std::min(8192.0, 1e6 * step); }

}  // namespace

EqualSteps::EqualSteps(Network& network, Options options)
    : network_(network), options_(std::move(options)), next_review_(options_.inspect ? 4 : kStretch) {
  // How long settling takes is not known, and Settling widens a run that turns out slow.
  const double steps = options_.settles ? 8192 : static_cast<double>(options_.steps);
  const bool needs_f64 = network.gene() != nullptr ? would_drift(explicit_step(), steps)
                         : options_.starts_wide    ? *options_.starts_wide
                                                   : options_.steps > 0 && review();
  if (needs_f64 && network.is_single()) network.widen();
  if (!network.timing().delays.empty())
    DelayedRun::check_room(network, static_cast<double>(options_.steps) * explicit_step());
  run_ = network.start();
}

std::int64_t EqualSteps::steps_to(double until) const {
  return static_cast<std::int64_t>(
      std::min(steps_for(until, explicit_step()), options_.settles ? 0x1p62 : static_cast<double>(options_.steps)));
}

std::int64_t EqualSteps::next_stretch(double until) {
  if (network_.dynamics() != nullptr && taken_ >= next_review_) {
    next_review_ = taken_ < kStretch ? 4 * taken_ : taken_ + std::max(kStretch, taken_ / 4);
    const Unaccounted free(network_.backend().accountant());
    network_.catch_up(*run_, time(), taken_);
    if (review()) widen();
  }
  return std::clamp<std::int64_t>(
      steps_to(until) - taken_, 1,
      (taken_ < kStretch ? std::min(kStretch, next_review_) : kStretch) - taken_ % kStretch);
}

void EqualSteps::advance(std::int64_t steps) {
  run_->advance(steps);
  taken_ += steps;
}

Run::Result EqualSteps::finish(std::int64_t steps, bool with_state) {
  taken_ += steps;
  network_.set_time(time(), taken_);
  return run_->finish(steps, with_state);
}

void EqualSteps::widen() {
  if (!network_.is_single()) return;
  const Unaccounted free(network_.backend().accountant());
  if (taken_ > 0) network_.catch_up(*run_, time(), taken_);
  run_.reset();
  network_.widen();
  run_ = network_.start();
}

bool EqualSteps::review() {
  const Unaccounted free(network_.backend().accountant());
  if (options_.inspect) options_.inspect(network_);
  if (options_.on_instability) {
    if (const std::optional<double> step = stable_step_if_unstable(network_))
      std::exchange(options_.on_instability, nullptr)(*step);
  }
  if (!network_.is_single() || !would_lose_increments()) return false;
  if (taken_ == 0 || !network_.is_autonomous() || !is_coming_to_rest()) return true;
  next_review_ = 4 * taken_;
  return false;
}

bool EqualSteps::is_coming_to_rest() const {
  constexpr std::int64_t kSteps = 32;
  Network probe = network_;
  probe.widen();
  const auto speeds_later = [&] {
    probe.set_state(probe.start()->finish(kSteps, true).layers);
    return probe.speeds();
  };
  const std::vector<double> before = speeds_later();  // By then the roughness of f32's roundings has faded.
  return std::ranges::equal(speeds_later(), before, [](double now, double then) { return now <= 0.75 * then; });
}

bool EqualSteps::would_lose_increments() {
  constexpr double kSmallIncrement = 0x1p-12;  // As a share of the state: it keeps under four digits.
  constexpr double kLossIfSmall = 1e-4;        // These are shares of a layer's range, if every rounding goes one way.
  constexpr double kLossIfLarge = 1e-2;        // Large increments round both ways.
  ranges_.include(network_.backend(), network_.state());
  const std::vector<double> speeds = network_.speeds();
  const auto steps = static_cast<double>(std::max(options_.steps - taken_, options_.settles ? taken_ : 0));
  for (std::size_t layer = 0; layer < speeds.size(); ++layer) {
    const double size = ranges_[layer].magnitude();
    // A layer that rests for now will be moved by the others.
    const double increment = explicit_step() * (speeds[layer] > 0 ? speeds[layer] : std::ranges::max(speeds));
    const double range = std::min(size, ranges_[layer].width() + steps * increment);
    const double loss = steps * std::min(increment, rounding_of(Precision::f32) * size);
    if (increment < kSmallIncrement * size ? increment > 0 && loss > kLossIfSmall * range
                                           : !options_.settles && loss > kLossIfLarge * range)
      return true;
  }
  return false;
}

}  // namespace cnum::numerics
