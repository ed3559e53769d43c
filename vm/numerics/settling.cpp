#include "vm/numerics/settling.h"

#include <algorithm>

namespace cnum::numerics {
namespace {

using minivm::NodeId;
using minivm::Opcode;

constexpr double kQuiet = 0.01;          // As a share of the peak speed.
constexpr double kNearRest = 4e-4;       // As a share of a layer's range. The promise is 0.1%.
constexpr double kLookGrowth = 1.3;      // Of the time since the run became quiet.
constexpr double kSlowRoundings = 1024;  // Steps that move less are not left to f32.
constexpr double kNoiseRoundings = 8;
constexpr double kManySteps = 1e5;

// What settling is judged by: y, if saturated cells may go on moving.
bool shows_output(const Network& network) { return network.gene() != nullptr && !network.gene()->output; }

double largest_move(Backend& backend, const ArrayPtr& from, const ArrayPtr& to) {
  minivm::Builder builder;
  const NodeId move = builder.apply(Opcode::abs, builder.apply(Opcode::subtract, builder.input(0), builder.input(1)));
  return backend.reduce({to->shape(), to->precision(), builder.extract(move), {from, to}}, Reduction::max);
}

}  // namespace

Settling::Settling(Network& network, Integrator& integrator, std::optional<double> tolerance, double limit)
    : network_(network), integrator_(integrator), tolerance_(tolerance), limit_(limit) {
  const Unaccounted free(network.backend().accountant());
  start_ = network.state();
}

Arrays Settling::shown() {
  Backend& backend = network_.backend();
  const Unaccounted free(backend.accountant());
  if (!start_.empty()) {
    ranges_.include(backend, std::exchange(start_, {}));
    if (shows_output(network_))
      ranges_[0] = {std::clamp(ranges_[0].least, -1.0, 1.0), std::clamp(ranges_[0].most, -1.0, 1.0)};
  }
  Run::Result now = integrator_.run().show(shows_output(network_));
  now.layers.resize(network_.layer_count());
  if (now.output) now.layers = {now.output};
  ranges_.include(backend, now.layers);
  return now.layers;
}

bool Settling::is_within(double roundings, double speed) {
  const double move = speed * integrator_.explicit_step() / rounding_of(network_.stepping().precision);
  // The first test spares a binary gene the passes of the second.
  if (shows_output(network_) && move > roundings) return false;
  if (looks_.empty()) shown();  // For its range.
  return move <= roundings * ranges_.magnitude();
}

void Settling::note_speed(double speed) {
  const double time = integrator_.time();
  peak_ = std::max(peak_, speed);
  samples_.emplace_back(time, speed);
  next_sample_ = time < limit_ / 4 ? std::min(2 * time, limit_ / 4) : time * 1.05;
}

bool Settling::is_settled(bool is_last) {
  const double time = integrator_.time();
  const bool samples = time >= next_sample_;
  const double enough = tolerance_.value_or(kQuiet * peak_);
  const double speed =
      integrator_.run().measure(ir::kSpeed, samples ? HUGE_VAL : enough, Rect::of(network_.stepping().shape));
  if (speed == 0 || speed < tolerance_.value_or(0)) return true;
  if (samples) note_speed(speed);
  const bool is_quiet = !tolerance_ && speed < kQuiet * peak_;
  if (!is_quiet) {
    quiet_since_ = time;
    looks_.clear();
  }
  const bool looks = is_quiet && (looks_.empty() || is_last ||
                                  time - quiet_since_ >= kLookGrowth * (looks_.back().time - quiet_since_));
  if (!samples && !looks) return false;

  if (!network_.is_single()) {
    if (!tolerance_ && is_within(kNoiseRoundings, speed) && network_.stepping().precision == Precision::f64)
      return true;
  } else if (!is_last && (is_within(kSlowRoundings, speed) || (looks && network_.gene() == nullptr))) {
    // A slow layer of dynamics can hide behind a fast one, and f32 would show it as resting.
    integrator_.widen();
    looks_.clear();
  }
  return looks && is_near_rest(speed);
}

double Settling::resolution(double size) const {
  const Gene* gene = network_.gene();
  if (gene != nullptr && gene->bits) return std::ldexp(2, -*gene->bits);
  return size * (network_.is_single() ? 0x1p-20 : 0x1p-44);
}

bool Settling::is_near_rest(double speed) {
  Backend& backend = network_.backend();
  const Unaccounted free(backend.accountant());
  looks_.push_back({integrator_.time(), shown()});
  if (looks_.size() > 4) looks_.pop_front();
  if (looks_.size() < 4) return false;

  double most_allowed = 0;
  for (int layer = 0; layer < network_.layer_count(); ++layer) {
    const double size = ranges_[layer].magnitude();
    const double allowed = std::max(
        {kNearRest * ranges_[layer].width(), rounding_of(network_.stored_precision()) * size, resolution(size)});
    most_allowed = std::max(most_allowed, allowed);
    const double last = largest_move(backend, looks_[2].layers[layer], looks_[3].layers[layer]);
    if (last <= resolution(size)) continue;
    const double before = largest_move(backend, looks_[1].layers[layer], looks_[2].layers[layer]);
    // The rest of the geometric series is last^2 / (before - last).
    if (last > 2 * allowed || last * last > allowed * (before - last)) return false;
  }
  // An oscillation may happen to be back where it was, and a slow drift may hide behind what fades. So the present
  // speed must not carry the state far in a long time. In fixed point, a flicker of the last bit is all there can be.
  const double long_time = std::max(looks_[3].time - looks_[2].time, kManySteps * integrator_.explicit_step());
  const bool only_flickers = speed * integrator_.explicit_step() <= resolution(0);
  if (speed * long_time > 2 * most_allowed && !only_flickers) return false;
  for (int layer = 0; layer < network_.layer_count(); ++layer) {
    if (lingers(layer)) return false;
  }
  return true;
}

// A rate that only passes through 0, as fading waves make it, cannot keep its pace twice running.
bool Settling::lingers(int layer) {
  constexpr double kSamePace = 0.9;
  minivm::Builder builder;
  const auto times = [&](double factor, NodeId value) {
    return builder.apply(Opcode::multiply, builder.constant(factor), value);
  };
  const auto move = [&](int look) {
    return builder.apply(Opcode::subtract, builder.input(look), builder.input(look - 1));
  };
  const auto pace = [&](int look) {
    const NodeId forward = builder.apply(Opcode::multiply, builder.apply(Opcode::sign, move(3)), move(look));
    return times(1 / (looks_[look].time - looks_[look - 1].time), forward);
  };
  const NodeId noise =
      builder.apply(Opcode::add, builder.constant(resolution(0)),
                    times(resolution(1) - resolution(0), builder.apply(Opcode::abs, builder.input(3))));
  NodeId keeps_on = builder.apply(Opcode::greater, builder.apply(Opcode::abs, move(3)), noise);
  keeps_on = builder.apply(Opcode::logical_and, keeps_on, pace(1));
  Arrays states;
  for (int look = 0; look < 4; ++look) {
    states.push_back(looks_[look].layers[layer]);
    if (look < 2) continue;
    keeps_on = builder.apply(Opcode::logical_and, keeps_on,
                             builder.apply(Opcode::greater, pace(look), times(kSamePace, pace(look - 1))));
  }
  return network_.backend().reduce({states[3]->shape(), Precision::f64, builder.extract(keeps_on), states},
                                   Reduction::max) > 0;
}

bool Settling::is_converging() {
  constexpr std::int64_t kPatience = 256;  // Times the steps to the first limit.
  constexpr std::int64_t kFewSteps = 2000;
  constexpr double kLongestTime = 1e30;
  if (patience_ == 0) patience_ = kPatience * integrator_.taken();
  const double time = integrator_.time();
  std::erase_if(samples_, [&](const Sample& sample) { return sample.first < time / 4; });
  const auto middle = std::ranges::lower_bound(samples_, time / 2, {}, &Sample::first);
  if (time > kLongestTime) return false;
  if (integrator_.taken() < kFewSteps) return true;
  if (middle == samples_.begin() || middle == samples_.end()) return integrator_.taken() < patience_;

  // A speed that falls faster than 1 / t covers a finite distance.
  const double earlier = std::ranges::max_element(samples_.begin(), middle, {}, &Sample::second)->second;
  const double later = std::ranges::max_element(middle, samples_.end(), {}, &Sample::second)->second;
  if (later < 0.45 * earlier) return true;
  // Else it must fall for certain, or change steadily: a cycle or a drift does neither.
  const double change = samples_.back().second - samples_.front().second;
  const auto goes_back = [&](const Sample& a, const Sample& b) { return (b.second - a.second) / change < -0.01; };
  // A gene's cell that drifts comes to rest in saturation.
  const auto [slowest, fastest] = std::ranges::minmax(samples_, {}, &Sample::second);
  const bool is_steady = fastest.second - slowest.second < 1e-5 * later
                             ? shows_output(network_)
                             : std::ranges::adjacent_find(samples_, goes_back) == samples_.end();
  const auto is_below = [&](const Sample& sample) { return sample.second < 0.9 * earlier; };
  const bool falls = std::all_of(middle, samples_.end(), is_below) &&
                     std::ranges::count_if(samples_, is_below) < std::ssize(samples_) - 2;
  return (is_steady || falls) && integrator_.taken() < patience_;
}

}  // namespace cnum::numerics
