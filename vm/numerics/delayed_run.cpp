#include "vm/numerics/delayed_run.h"

#include <fmt/format.h>

#include <set>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"

namespace cnum::numerics {
namespace {

// Lines between the states would cost these methods their order.
bool keeps_rates(const Network& network) {
  const Stepping& stepping = network.stepping();
  return stepping.estimates_error || (stepping.method == Method::rk4 && network.timing().forcing.noises.empty());
}

std::vector<double> shares_for(const Stepping& stepping) {
  if (stepping.estimates_error) return {0, 1. / 3, 0.5, 1};
  if (stepping.method == Method::euler) return {0};
  return stepping.method == Method::heun ? std::vector{0., 1.} : std::vector{0., 0.5, 1.};
}

// A quarter of the memory is left for the rest of the run.
double snapshots_that_fit(const Network& network) {
  constexpr double kBytesOfAnArray = 400;  // Beside its cells.
  std::set<int> layers;
  for (const Delay& delay : network.timing().delays) layers.insert(delay.layer);
  const Stepping& stepping = network.stepping();
  const double share = static_cast<double>(stepping.shape.cells()) / network.backend().communicator().size();
  const double bytes = share * static_cast<double>(cell_bytes(stepping.precision)) + kBytesOfAnArray;
  const auto arrays = static_cast<double>(layers.size() * (keeps_rates(network) ? 2 : 1));
  return std::floor(0.75 * static_cast<double>(network.backend().local().memory_bytes()) / (arrays * bytes));
}

[[noreturn]] void refuse_past(const Network& network, double kept_time, double fit) {
  const double step = network.stepping().step;
  throw Error(fmt::format(
      "a delay of {:g} keeps {:.0f} past states at steps of {:.3g}, and memory has room for {:.0f}; a dt of {:.2g}, a "
      "delay of {:.3g} or a smaller image would fit",
      network.timing().longest_lag(), std::ceil(kept_time / step) + 2, step, fit,
      1.05 * kept_time / std::max(fit - 2, 1.0), 0.99 * std::max(fit - 2, 0.0) * step));
}

}  // namespace

void DelayedRun::check_room(const Network& network, double time) {
  const double kept_time = std::min(network.timing().longest_lag(), time);
  const double fit = snapshots_that_fit(network);
  if (kept_time / network.stepping().step + 2 > fit) refuse_past(network, kept_time, fit);
}

DelayedRun::DelayedRun(Network network, Past past)
    : now_(std::move(network)),
      past_(std::make_shared<Past>(std::move(past))),
      first_time_(now_.elapsed()),
      shares_(shares_for(now_.stepping())) {
  using minivm::Opcode;
  const Dynamics& dynamics = *now_.dynamics();
  const auto delays = static_cast<int>(now_.timing().delays.size());
  rates_ = rewritten(dynamics.rates, [&](minivm::GraphBuilder& builder, const minivm::Node& node, minivm::NodeId) {
    std::optional<minivm::NodeId> sum;
    const int delay = node.index - now_.layer_count();
    if (node.opcode != Opcode::input || delay < 0 || delay >= delays || shares_.size() == 1) return sum;
    for (int k = 0; k < std::ssize(shares_); ++k) {
      const int input = k == 0 ? node.index : static_cast<int>(dynamics.inputs.size()) + (k - 1) * delays + delay;
      const minivm::NodeId term =
          builder.apply(Opcode::multiply, builder.parameter(static_cast<int>(dynamics.rates.parameters.size()) + k),
                        builder.input(input));
      sum = sum ? builder.apply(Opcode::add, *sum, term) : term;
    }
    return sum;
  });
  if (const double fit = snapshots_that_fit(now_); static_cast<double>(past_->size()) > fit)
    refuse_past(now_, now_.timing().longest_lag(), fit);
  const bool goes_on = past_->size() > 0 && past_->newest().time == first_time_;
  arrive({}, goes_on ? past_->newest().before : Arrays());
}

Arrays DelayedRun::delayed_at(double time) const {
  Arrays states;
  for (const auto& [layer, lag] : now_.timing().delays)
    states.push_back(past_->at(now_.backend(), layer, time - lag, now_.stepping().precision));
  return states;
}

void DelayedRun::arrive(const Arrays& delayed, Arrays rates_before) {
  const std::vector<Delay>& delays = now_.timing().delays;
  Past::Snapshot snapshot{now_.elapsed(), Arrays(now_.layer_count()), std::move(rates_before)};
  for (const Delay& delay : delays) snapshot.state[delay.layer] = inputs()[delay.layer];
  past_->add(snapshot);
  past_->forget_before(now_.elapsed() - now_.timing().longest_lag());
  now_.set_delayed(delayed.empty() ? delayed_at(now_.elapsed()) : delayed);
  if (!keeps_rates(now_)) return;
  snapshot.after.resize(snapshot.state.size());
  for (int layer = 0; layer < now_.layer_count(); ++layer) {
    if (snapshot.state[layer]) snapshot.after[layer] = now_.backend().map(now_.rate_of(layer));
  }
  if (snapshot.before.empty()) snapshot.before = snapshot.after;
  past_->add(std::move(snapshot));
}

void DelayedRun::step() {
  check_interrupt();
  const double h = now_.stepping().step;
  Dynamics dynamics = now_.forced();
  Arrays last;
  if (shares_.size() > 1) {
    static_cast<minivm::Graph&>(dynamics.rates) = rates_;
    for (const double share : shares_) {
      dynamics.signals.parameters.push_back(static_cast<int>(dynamics.rates.parameters.size()));
      dynamics.rates.parameters.push_back(0);
      if (share == 0) continue;
      last = delayed_at(now_.elapsed() + share * h);
      dynamics.inputs.insert(dynamics.inputs.end(), last.begin(), last.end());
    }
    dynamics.signals.at = [shares = shares_, forcing = std::move(dynamics.signals.at)](const Instant& instant,
                                                                                       std::span<double> values) {
      if (forcing) forcing(instant, values);
      std::ranges::transform(shares, values.last(shares.size()).begin(), [&](double own) {
        double weight = 1;  // Lagrange's.
        for (const double other : shares) weight *= other == own ? 1 : (instant.share - other) / (own - other);
        return weight;
      });
    };
  }
  const std::unique_ptr<Run> run = now_.backend().start(dynamics);
  const Arrays layers = run->finish(1, true).layers;
  path_ = run->path();
  add_errors(std::span(layers).subspan(now_.layer_count()));
  now_.set_state(layers);
  now_.set_time(first_time_ + static_cast<double>(++taken_) * h, now_.steps() + 1);
  arrive(last, {});
}

void DelayedRun::add_errors(std::span<const ArrayPtr> errors) {
  using minivm::Opcode;
  if (errors_.empty()) return errors_.assign(errors.begin(), errors.end());
  const minivm::Program sum{{{{Opcode::input, {}, 0}, {Opcode::input, {}, 1}, {Opcode::add, {0, 1}}}, {}, {2}}};
  for (std::size_t layer = 0; layer < errors.size(); ++layer)
    errors_[layer] =
        now_.backend().map({now_.stepping().shape, now_.stepping().precision, sum, {errors_[layer], errors[layer]}});
}

void DelayedRun::advance(std::int64_t steps) {
  if (steps == 0) now_.backend().start(now_.forced())->advance(0);
  for (; steps > 0; --steps) step();
}

double DelayedRun::measure(int index, double enough, const Rect& cells) {
  return now_.backend().start(now_.forced())->measure(index, enough, cells);
}

Run::Probe DelayedRun::probe(Index row, Index col) {
  const double state = read_cells(*inputs().front(), {.row = row, .col = col}).front();
  return {state, state};
}

Run::Result DelayedRun::show(bool /*with_output*/) {
  Result result{nullptr, now_.state()};
  result.layers.insert(result.layers.end(), errors_.begin(), errors_.end());
  return result;
}

}  // namespace cnum::numerics
