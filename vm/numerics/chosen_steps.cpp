#include "vm/numerics/chosen_steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "backends/ir/passes/tangent.h"
#include "vm/numerics/waves.h"

namespace cnum::numerics {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// Of `error`. The rest is for what the equation makes of the errors, as when they shift an oscillation's frequency.
constexpr double kShareForSteps = 0.3;
constexpr double kShareOfUnspent = 0.3;
constexpr double kJumpUnderestimate = 4;  // An estimate is made for smooth rates.

// A layer with a constant rate is a clock. What it switches on could come and go within one long step.
bool has_clock(const minivm::Program& rates) {
  const auto is_constant = [&](NodeId rate) { return rates.nodes[rate].opcode == Opcode::parameter; };
  return rates.results.size() > 1 && std::ranges::any_of(rates.results, is_constant);
}

}  // namespace

ChosenSteps::ChosenSteps(Network& network, const Options& options)
    : network_(network),
      options_(options),
      bound_(network),
      stiffness_(bound_()),
      // The past is joined by its rates, which a step of Chebyshev's leaves too rough.
      choice_(network.timing().delays.empty() ? options.method : options.method.value_or(Method::merson),
              stiffness_ > 0    ? 0.5 / stiffness_
              : options.settles ? 0.1
                                : options.time,
              reach_of(network.dynamics()->rates).widest()),
      can_jump_(ir::can_jump(network.dynamics()->rates,
                             network.layer_count() + static_cast<int>(network.timing().delays.size()))),
      is_held_(network.layer_count()),
      errors_fade_(!options.method && network.is_autonomous() && !options.is_traced &&
                   only_fades(*network.dynamics())) {
  constexpr double kLeastTraceRows = 200;  // So that a plot is smooth.
  if (options.is_traced && !options.settles) longest_step_ = options.time / kLeastTraceRows;
  if (has_clock(network.dynamics()->rates) || !network.timing().forcing.timed.empty())
    longest_step_ = options.time / 1000;
  longest_step_ = std::min(longest_step_, network.timing().shortest_lag());
  network.stepping().step = std::min(network.stepping().step, longest_step_);
  ranges_.include(network.backend(), network.state());
  run().advance(0);  // A start that is not finite is no fault of the steps.
}

Run& ChosenSteps::run() {
  if (!run_) run_ = network_.start();
  return *run_;
}

std::int64_t ChosenSteps::steps_to(double until) const {
  return taken_ + static_cast<std::int64_t>(std::min(steps_for(until - time(), choice_.step()), 0x1p62));
}

void ChosenSteps::widen() {
  if (!network_.is_single()) return;
  network_.widen();
  run_.reset();
}

std::int64_t ChosenSteps::plan(double& until) {
  constexpr double kMostStepsWithDelays = 16;  // Their states are kept beside those that a second try would need.
  // Settling is judged between stretches, so it needs several as the time doubles.
  const double longest = options_.settles && end_ > 0 ? std::min(longest_step_, end_ / 8) : longest_step_;
  Stepping& stepping = network_.stepping();
  double steps = choice_.choose(stiffness_, longest, stepping);
  stepping.estimates_error = true;
  if (options_.settles) steps = std::clamp(std::floor(end_ / 8 / stepping.step), 1.0, steps);
  if (!network_.timing().delays.empty()) steps = std::min(steps, kMostStepsWithDelays);
  if (!network_.timing().forcing.timed.empty()) until = stop_at_jump(until, 1.25 * steps);
  const double needed = steps_for(until - end_, stepping.step);
  if (needed > 1.25 * steps) return static_cast<std::int64_t>(steps);
  stepping.step = (until - end_) / needed;
  choice_.fit_stages(stiffness_, stepping);
  return static_cast<std::int64_t>(needed);
}

double ChosenSteps::stop_at_jump(double until, double steps) {
  constexpr double kLooksAStep = 64;
  const double step = network_.stepping().step;
  const double to = std::min(until, end_ + 1.01 * steps * step);
  const double from = std::min(end_ + 1e-9 * step, to);  // Past one right at the start.
  const auto looks = static_cast<std::int64_t>(kLooksAStep * std::ceil((to - end_) / step));
  const std::optional<Forcing::Jump> jump = network_.timing().forcing.first_jump(from, to, looks);
  network_.hold_time_within(from, jump ? jump->before : to);
  return jump && until - jump->after > 1e-9 * step ? jump->after : until;
}

double ChosenSteps::scale_of(const Trial& trial, std::size_t layer) const {
  const Range& range = trial.ranges[layer];
  const double scale = std::max({range.width(), 64 * rounding_of(network_.stored_precision()) * range.magnitude(),
                                 1e-20 * trial.ranges.magnitude(), network_.is_single() ? 1e-37 : 1e-300});
  if (trial.speeds.empty()) return scale;
  // The range of a layer that a jump sets going, or holds in place, shrinks with the step. So it takes some of the way
  // that the layer could go instead.
  return std::max(scale, trial.speeds[layer] * (is_held_[layer] ? 0.02 * options_.time : moment()));
}

Map ChosenSteps::errors_of(const Trial& trial, double share) const {
  minivm::Builder builder;
  const int layers = network_.layer_count();
  Map map{network_.stepping().shape,
          network_.stepping().precision,
          {},
          {trial.layers.begin() + layers, trial.layers.end()}};
  NodeId worst = builder.constant(0);
  for (int layer = 0; layer < layers; ++layer) {
    const NodeId own = builder.apply(Opcode::divide, builder.input(layer), builder.constant(scale_of(trial, layer)));
    worst = builder.apply(Opcode::max, worst, own);
  }
  worst = builder.apply(Opcode::multiply, worst, builder.constant(share));
  if (spent_) {
    worst = builder.apply(Opcode::add, worst, builder.input(layers));
    map.inputs.push_back(spent_);
  }
  map.program = builder.extract(worst);
  return map;
}

ChosenSteps::Trial ChosenSteps::attempt(std::int64_t steps) {
  check_interrupt();
  Trial trial{network_.start(), {}, ranges_};
  try {
    trial.run->advance(steps);
  } catch (const Diverged&) {
    return {};
  }
  trial.layers = trial.run->show(false).layers;
  trial.ranges.include(network_.backend(), std::span(trial.layers).first(network_.layer_count()));
  if (can_jump_) {
    Network there = network_;
    there.catch_up(*trial.run, end_ + static_cast<double>(steps) * network_.stepping().step, taken_ + steps);
    trial.speeds = there.speeds();
    const std::vector<double> before = network_.speeds();
    for (std::size_t layer = 0; layer < before.size(); ++layer) {
      trial.speeds[layer] = std::max(trial.speeds[layer], before[layer]);
      trial.offsets.push_back(largest(network_.backend(), trial.layers[before.size() + layer]) /
                              static_cast<double>(steps));
    }
  }
  trial.error = 0;
  for (int layer = 0; layer < network_.layer_count(); ++layer) {
    ArrayPtr& errors = trial.layers[network_.layer_count() + layer];
    errors = populations_.weighed(layer, trial.layers[layer], errors, scale_of(trial, layer));
    trial.error = folded(Reduction::max, trial.error, largest(network_.backend(), errors) / scale_of(trial, layer));
  }
  if (can_jump_) trial.error *= kJumpUnderestimate;
  if (std::isnan(trial.error)) return {};
  return trial;
}

// A step errs by c (h r)^p in a wave that fades at the rate r, and that error then fades as exp(-r t). The product is
// largest at r = p / t.
double ChosenSteps::lasting_share(const Trial& trial, std::int64_t steps, double time_left) const {
  if (!errors_fade_ || time_left <= 0 || !trial.run) return 1;
  const Stepping& stepping = network_.stepping();
  const auto [c, p] = stepping.method == Method::chebyshev ? std::pair(0.17, 3) : std::pair(1. / 720, 5);
  const double most = static_cast<double>(steps) * c * std::pow(p * stepping.step / (std::numbers::e * time_left), p);
  return std::min(1.0, most / trial.error);
}

// Part of it grows with the time, as an oscillation needs, and part with its logarithm, as a decay does.
double ChosenSteps::budget(double time) const {
  const double logarithm = std::log1p(time / first_duration_);
  if (options_.settles) return logarithm / 2;
  return 0.6 * time / options_.time + 0.4 * logarithm / std::log1p(options_.time / first_duration_);
}

double ChosenSteps::allowance(double duration) const {
  const double whole = kShareForSteps * options_.error;
  const double unspent = std::max(0.0, whole * budget(end_) - most_spent_);
  return whole * (budget(end_ + duration) - budget(end_)) + kShareOfUnspent * std::min(unspent, whole);
}

double ChosenSteps::noise_of(const Trial& trial, std::int64_t steps) const {
  double worst = 0;
  for (std::size_t layer = 0; layer < trial.ranges.size(); ++layer)
    worst = std::max(worst, trial.ranges[layer].magnitude() / scale_of(trial, layer));
  // A rounding of the state changes the rates by the stiffness times as much.
  const Stepping& stepping = network_.stepping();
  const double gain = stepping.method == Method::chebyshev ? stepping.step * stiffness_ : 0.5;
  return static_cast<double>(steps) * gain * rounding_of(stepping.precision) * worst;
}

double ChosenSteps::drift_of(const Trial& trial) const {
  const std::size_t layers = trial.ranges.size();
  double worst = 0;
  for (std::size_t from = 0; from < layers; ++from) {
    for (std::size_t to = 0; to < layers; ++to) {
      if (to != from) worst = std::max(worst, bound_.slope(to, from) * trial.offsets[from] / scale_of(trial, to));
    }
  }
  return worst * (options_.settles ? end_ : options_.time);
}

double ChosenSteps::step_for_jumps(const Trial& trial) const {
  double pace = 0;
  for (std::size_t layer = 0; layer < trial.speeds.size(); ++layer) {
    // Only a jump makes an error that is near the step's whole move.
    if (trial.offsets[layer] > 1e-5 * network_.stepping().step * trial.speeds[layer])
      pace = std::max(pace, trial.speeds[layer] / scale_of(trial, layer));
  }
  if (pace == 0) return 0;
  // The errors of single jumps add up. Those of a cell that jumps to and fro cancel, and it needs far more steps.
  if (!keeps_jumping()) return 0.03 * options_.error / pace;
  return options_.error * std::min(0.5 / pace, 0.3 * network_.stepping().step / drift_of(trial));
}

void ChosenSteps::note_jumps(const Trial& trial, std::int64_t chattering_steps) {
  chattering_steps_ += chattering_steps;
  is_chattering_ = chattering_steps > 0;
  const double few_steps = std::max(moment(), 16 * network_.stepping().step);
  for (std::size_t layer = 0; keeps_jumping() && layer < is_held_.size(); ++layer) {
    is_held_[layer] =
        (is_held_[layer] || is_chattering_) && trial.ranges[layer].width() <= trial.speeds[layer] * few_steps;
  }
}

void ChosenSteps::check_progress() const {
  constexpr std::int64_t kLongChatter = 10'000;
  constexpr std::int64_t kLongRun = 1'000'000;
  constexpr double kMostUpdates = 2e9;  // Some seconds.
  constexpr Index kLeastCells = 256;    // Fewer take no less time.
  const double step = network_.stepping().step;
  const double steps_left = (options_.time - end_) / step;
  const auto cells = static_cast<double>(std::max(network_.stepping().shape.cells(), kLeastCells));
  if (is_chattering_ && chattering_steps_ >= kLongChatter && steps_left * cells >= kMostUpdates) {
    throw Error(
        fmt::format("a rate keeps jumping, as sign() or a comparison can make it, so at t = {:.3g} the steps are "
                    "only {:.2g} long; smooth the jump, as with tanh, or give a dt= or a larger error=",
                    end_, step));
  }
  if (const double lag = network_.timing().shortest_lag(); !options_.settles && options_.time > 100 * kLongRun * lag) {
    throw Error(fmt::format(
        "no step can be longer than the delay of {:g}, so this run would need over {:.0e} of them; give a dt=", lag,
        options_.time / lag));
  }
  if (options_.method == Method::euler && !options_.settles && taken_ > kLongRun && steps_left > 100 * kLongRun) {
    throw Error(fmt::format("method=euler would need some {:.0e} steps for error={}; leave method= out, or give a dt=",
                            steps_left, options_.error));
  }
}

std::int64_t ChosenSteps::next_stretch(double goal) {
  constexpr double kRoughlyRight = 0.05;
  constexpr int kMostAttempts = 100;
  for (int attempts = 1; left_ == 0; ++attempts) {
    double until = goal;
    const std::int64_t steps = plan(until);
    const double step = network_.stepping().step;
    const double duration = static_cast<double>(steps) * step;
    if (end_ == 0) first_duration_ = duration;
    Trial trial = attempt(steps);
    // A layer that has only begun to move would never seem accurate beside its range so far.
    if (trial.error < kRoughlyRight) ranges_ = trial.ranges;
    double allowed = allowance(duration);
    const double lasting = lasting_share(trial, steps, until - end_ - duration);
    if (lasting < 1) allowed = std::max(allowed, std::min(allowed / lasting, kRoughlyRight));
    const double noise = trial.run ? noise_of(trial, steps) : 0;
    // In f32, a step that is so short beside the time may never carry a layer across its jump.
    if (network_.is_single() && (2 * noise > allowed || (can_jump_ && step < 1e-6 * end_) ||
                                 (trial.run && populations_.would_underflow(trial.layers)))) {
      widen();
      continue;
    }
    allowed = std::max(allowed, 8 * noise);

    const double least_step = can_jump_ && trial.run ? step_for_jumps(trial) : 0;
    const bool chatters =
        trial.error > allowed && step <= least_step && trial.error <= static_cast<double>(steps) * options_.error;
    choice_.learn(network_.stepping(), chatters ? 1 : trial.error / allowed, 0.9 * least_step);
    if (trial.error > allowed && !chatters) {
      if (attempts < kMostAttempts && step > 1e-14 * end_) continue;
      throw Error(fmt::format(
          "near t = {:.4g} no step is short enough: the state or its rate becomes infinite or NaN there", end_));
    }
    if (can_jump_) note_jumps(trial, chatters ? steps : 0);
    end_ = until - end_ <= duration * (1 + 1e-9) ? until : end_ + duration;
    if (!chatters && (end_ < options_.time || options_.settles)) {
      spent_ = network_.backend().map(errors_of(trial, lasting));
      most_spent_ = largest(network_.backend(), spent_);
    }
    left_ = steps;
    ranges_ = trial.ranges;
    accepted_ = std::move(trial);
    run_.reset();
    check_progress();
  }
  return left_;
}

void ChosenSteps::advance(std::int64_t steps) {
  taken_ += steps;
  left_ -= steps;
  if (left_ > 0) {
    const Unaccounted again(network_.backend().accountant());
    return run().advance(steps);
  }
  network_.catch_up(*accepted_.run, end_, taken_);
  run_ = std::exchange(accepted_, {}).run;
  if (end_ < options_.time || options_.settles) stiffness_ = bound_();
}

Run::Result ChosenSteps::finish(std::int64_t steps, bool /*with_state*/) {
  if (steps > 0) advance(steps);
  return {nullptr, network_.state()};
}

}  // namespace cnum::numerics
