#include "vm/instructions/run_driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/instructions/foresight.h"
#include "vm/instructions/stepping.h"
#include "vm/numerics/chosen_steps.h"
#include "vm/numerics/equal_steps.h"
#include "vm/numerics/gene_spectrum.h"
#include "vm/numerics/settling.h"
#include "vm/numerics/stiffness.h"

namespace cnum {
namespace {

// Settling is tested this often at least, and more often early on, so no run takes over a quarter more than it must.
constexpr std::int64_t kMostStepsUntested = 16;

struct StepTooLong {
  double fitting;
};

// Enough for a wave to wind across the image a few times.
double default_limit(const Shape& shape) {
  return std::max(1e4, 10.0 * static_cast<double>(shape.height + shape.width));
}

// What the calls so far have found, so that a loop of short calls does not spend its time on looking.
struct EarlierCalls {
  struct Review {
    std::int64_t calls = 0;  // With these numbers.
    minivm::Parameters numbers;
    bool is_wide = false;
    // The last result, as it was stored and in f64, if the run went over to that.
    std::vector<std::weak_ptr<const Array>> stored;
    Arrays exact;
  };

  std::map<int, Review> reviews;  // By the routine of the equations.
  std::optional<minivm::Program> output;
  numerics::GeneSpectrum spectrum{{}};

  const numerics::GeneSpectrum& spectrum_of(const Gene& gene) {
    if (output != gene.output) spectrum = numerics::GeneSpectrum(output = gene.output);
    return spectrum;
  }
};

EarlierCalls::Review& review_of(const Call& call) {
  const auto* formula = std::get_if<Formula>(call.find("equations"));
  return call.context().kept<EarlierCalls>().reviews[formula != nullptr ? formula->routine : -1];
}

// So that a slow run which is split over a loop goes on from where it really was.
void resume_exactly(EarlierCalls::Review& review, numerics::Network& network) {
  const Arrays exact = std::exchange(review.exact, {});
  const auto is_same = [](const std::weak_ptr<const Array>& then, const ArrayPtr& now) { return then.lock() == now; };
  if (exact.empty() || !std::ranges::equal(review.stored, network.state(), is_same)) return;
  network.widen();
  network.set_state(exact);
}

}  // namespace

void RunDriver::foresee(const Call& call, Foresight& foresight) {
  Viewing::foresee(call, foresight);
  if (!call.wants("trace") || !call.optional_number("time") || foresight.unknown.contains("dt")) return;
  const bool is_gene = !foresight.unknown.contains("equations");
  if (const std::optional<double> dt = given_dt(call); dt || is_gene)
    CellTrace::check_rows(numerics::steps_for(call.number("time"), dt.value_or(numerics::kUsualStep)) + 1);
}

RunDriver::RunDriver(Call& call, const Job& job)
    : call_(call),
      viewing_(call),
      network_(call.context().backend(), job.equations, job.timing),
      job_(job),
      settles_(!call.optional_number("time")),
      end_time_(settles_ ? call.optional_number("limit").value_or(default_limit(network_.stepping().shape))
                         : call.number("time")),
      trace_(call, network_.stepping().shape, network_.layer_count(), job.output) {}

std::int64_t RunDriver::space_steps(double dt) {
  network_.stepping().step = dt;
  if (settles_) return static_cast<std::int64_t>(std::min(numerics::steps_for(end_time_, dt), 0x1p62));
  const std::int64_t steps = equal_steps_in(end_time_, dt);
  if (trace_.is_wanted()) CellTrace::check_rows(static_cast<double>(steps) + 1);
  if (steps > 0) network_.stepping().step = end_time_ / static_cast<double>(steps);
  return steps;
}

void RunDriver::warn_of_instability(double stable_step) const {
  if (call_.find("own dt") != nullptr) return;
  const double unit = std::pow(10, std::floor(std::log10(stable_step)) - 1);
  call_.context().warn(
      fmt::format("steps of {:.3g} are unstable for this network, so its errors grow; dt={:.2g} would do",
                  network_.stepping().step, unit * std::floor(stable_step / unit + 1e-6)));
}

void RunDriver::start_gene(double longest_step) {
  const Gene& gene = *network_.gene();
  const numerics::GeneSpectrum& spectrum = call_.context().kept<EarlierCalls>().spectrum_of(gene);
  const std::optional<double> dt = given_dt(call_);
  const std::int64_t steps = space_steps(dt ? *dt : std::min(longest_step, spectrum.default_step(gene)));
  if (steps > 0 && !(dt && numerics::is_discrete_time(gene, *dt))) {
    if (const auto stable = dt ? spectrum.stable_step_if_unstable(gene) : std::nullopt) warn_of_instability(*stable);
    // The spectrum knows an output function's slope only from -1 to 1, and not its neighbours.
    checks_last_state_ = !dt && gene.output && gene.output->nodes.size() > 1 && !gene.feedback.empty() && !gene.bits;
  }
  integrator_ = std::make_unique<numerics::EqualSteps>(network_, numerics::EqualSteps::Options{steps, settles_});
}

void RunDriver::check_noise() const {
  if (settles_ || call_.wants("settled")) throw Error(std::string(kNoiseNeverSettles));
  if (!network_.timing().forcing.is_linear && !given_dt(call_)) {
    throw Error(
        "white noise can only be scaled and added, as in x' = -x + s * noise(); any other function of it depends on "
        "the step, so give a dt=");
  }
}

// Under Euler's steps a noisy oscillation would grow, and a step of over a quarter of a wave's life misses its
// variance.
double RunDriver::default_step(double longest_step) {
  constexpr double kLongestWithNoise = 0.01;
  const Unaccounted free(call_.context().backend().accountant());
  has_default_steps_ = true;
  if (!job_.output && call_.find("method") == nullptr) network_.stepping().method = Method::heun;
  return std::min({longest_step, job_.output ? numerics::kUsualStep : kLongestWithNoise,
                   step_share() / numerics::StiffnessBound(network_)()});
}

void RunDriver::inspect(const numerics::Network& network) const {
  const Unaccounted free(call_.context().backend().accountant());
  const double fitting = step_share() / numerics::stiffness_within_a_step(network);
  if (network.stepping().step > 2 * fitting) throw StepTooLong{std::max(fitting, network.stepping().step / 8)};
}

void RunDriver::start_dynamics(double longest_step) {
  constexpr std::int64_t kFewSteps = 64;
  EarlierCalls::Review& review = review_of(call_);
  resume_exactly(review, network_);
  const std::optional<double> dt = given_dt(call_);
  const bool is_noisy = !network_.timing().forcing.noises.empty();
  if (is_noisy) check_noise();
  if (!dt && end_time_ > 0 && !is_noisy && !job_.output) {
    Accountant& accountant = network_.backend().accountant();
    if (const std::optional<SimulatedMachine> machine = accountant.machine(); machine && machine->is_analogue) {
      const std::string cause = "analogue registers are too inexact for steps that choose their length; give a dt=";
      if (machine->rounds_weights) throw Error(cause);
      accountant.account.warn(cause);
    }
    numerics::ChosenSteps::Options options{call_.number("error"), {}, end_time_, settles_, trace_.is_wanted()};
    if (call_.find("method") != nullptr) options.method = network_.stepping().method;
    integrator_ = std::make_unique<numerics::ChosenSteps>(network_, options);
    has_equal_steps_ = false;
    return;
  }
  if (call_.find("error") != nullptr && (dt || is_noisy))
    call_.context().warn(dt ? fmt::format("error= has no effect, as dt={} is given", *dt)
                            : "error= has no effect on a run with noise(); give a dt=");
  double step = dt ? *dt : end_time_ > 0 ? default_step(longest_step) : 1;
  if (network_.stepping().method != Method::euler) step = std::min(step, network_.timing().shortest_lag());
  numerics::EqualSteps::Options options{space_steps(step), settles_};
  if (has_default_steps_) {
    options.inspect = [this](const numerics::Network& network) { inspect(network); };
  } else if (!job_.output || dt != 1) {  // As a gene's, such steps are discrete time.
    options.on_instability = [this](double stable_step) { warn_of_instability(stable_step); };
  }

  // Short calls with the same numbers are looked at ever more seldom.
  minivm::Parameters numbers = network_.dynamics()->rates.parameters;
  numbers.insert(numbers.end(), {network_.stepping().step, end_time_, static_cast<double>(network_.stepping().method),
                                 static_cast<double>(network_.stepping().shape.cells())});
  if (review.numbers != numbers) review = {0, std::move(numbers)};
  ++review.calls;
  const bool is_due = review.calls <= 8 || review.calls % kFewSteps == 0 ||
                      std::has_single_bit(static_cast<std::uint64_t>(review.calls));
  if (options.steps < kFewSteps && !is_due && !has_default_steps_) options.starts_wide = review.is_wide;
  checks_last_state_ = !options.starts_wide && options.steps > 1 && options.on_instability;
  integrator_ = std::make_unique<numerics::EqualSteps>(network_, std::move(options));
  review.is_wide = !network_.is_single();
}

void RunDriver::look(const Run::Result* last) {
  const auto image = [&](Moment::Part part) {
    Backend& backend = call_.context().backend();
    const Unaccounted looking(backend.accountant());
    if (part < Moment::Part::state) return job_.constant_parts(part);
    const bool wants_output = part == Moment::Part::output;
    const Run::Result now = last != nullptr ? *last : integrator_->run().show(wants_output);
    if (wants_output && job_.output)
      return backend.map(
          {network_.stepping().shape, network_.stored_precision(), minivm::unary(*job_.output), {now.layers.front()}});
    return converted(backend, wants_output && now.output ? now.output : now.layers.front(),
                     network_.stored_precision());
  };
  const std::int64_t taken = integrator_->taken();
  viewing_.see({network_.stepping().shape, network_.stepping().step, taken,
                last != nullptr ? taken : integrator_->steps_to(end_time_), integrator_->time(), end_time_, settles_,
                last != nullptr, image},
               viewing_.due_time() < end_time_ && integrator_->has_reached(viewing_.due_time()));
}

std::int64_t RunDriver::next_stretch() {
  check_interrupt();
  return integrator_->next_stretch(std::min(end_time_, viewing_.due_time()));
}

void RunDriver::advance(std::int64_t steps) {
  while (steps > 0) {
    const std::int64_t part = std::min(trace_.is_wanted() ? 1 : steps, viewing_.due_step() - integrator_->taken());
    integrator_->advance(part);
    steps -= part;
    if (trace_.is_wanted()) trace_.note(start_time() + integrator_->time(), integrator_->run());
    if (viewing_.is_wanted() && (settles_ || !integrator_->has_reached(end_time_))) look();
  }
}

// Rest counts only once the forcing has stopped changing, and once all that the delays look back on is at rest too.
bool RunDriver::settle() {
  const numerics::Timing& timing = network_.timing();
  const double steady_from = timing.forcing.timed.empty() || !settles_ ? 0 : timing.forcing.steady_from(end_time_);
  if (steady_from > 0.9 * end_time_ && !call_.wants("settled"))
    throw Error("the rates keep changing with time(), so the network cannot settle; give a time");
  // Without a tolerance the state itself is watched, and on a noisy machine that never rests.
  constexpr double kToleranceInNoise = 1e-4;
  std::optional<double> tolerance = call_.optional_number("tol");
  if (const auto machine = network_.backend().accountant().machine(); !tolerance && machine && machine->is_noisy)
    tolerance = kToleranceInNoise;
  numerics::Settling settling(network_, *integrator_, tolerance, end_time_);
  double at_rest_from = HUGE_VAL;
  while (true) {
    bool is_over = integrator_->has_reached(end_time_);
    if (is_over && settles_ && call_.find("limit") == nullptr && settling.is_converging()) {
      end_time_ *= 2;
      is_over = false;
    }
    const double now = integrator_->time();
    at_rest_from =
        (now >= steady_from || is_over) && settling.is_settled(is_over) ? std::min(at_rest_from, now) : HUGE_VAL;
    // A run to a time is not cut short, and its end is judged by the present rates alone.
    const bool may_end = settles_ ? now >= at_rest_from + timing.longest_lag() : network_.is_autonomous() || is_over;
    if (at_rest_from <= now && may_end) return true;
    if (is_over) return false;
    const std::int64_t untested = std::clamp<std::int64_t>(integrator_->taken() / 4, 1, kMostStepsUntested);
    advance(has_equal_steps_ ? std::min(next_stretch(), untested) : next_stretch());
  }
}

Run::Result RunDriver::run_to_end(bool with_state) {
  if (trace_.is_wanted()) trace_.note(start_time() + integrator_->time(), integrator_->run());
  if (viewing_.is_wanted()) look();
  // With a time and a tolerance, only the end is judged.
  const bool judges_on_the_way = settles_ || (call_.wants("settled") && call_.find("tol") == nullptr);
  if (judges_on_the_way) {
    is_settled_ = settle();
    if (!is_settled_ && !call_.wants("settled")) {
      if (const double lag = network_.timing().longest_lag(); lag >= end_time_)
        throw Error(fmt::format("a network with a delay of {:g} cannot settle by limit={}", lag, end_time_));
      throw Error(
          fmt::format("the network did not settle by limit={}; give a time, a higher limit=, a smaller dt=, or "
                      "settled=REGISTER to go on regardless",
                      end_time_));
    }
  }
  std::int64_t last_steps = 0;  // They are left to finish(), where a back end may fuse them with making the output.
  while (!settles_ && last_steps == 0 && !integrator_->has_reached(end_time_)) {
    const std::int64_t steps = next_stretch();
    const std::int64_t reached = integrator_->taken() + steps;
    const bool is_unseen =
        has_equal_steps_ && !trace_.is_wanted() && !call_.wants("settled") && reached <= viewing_.due_step();
    if (is_unseen && reached == integrator_->steps_to(end_time_)) {
      last_steps = steps;
    } else {
      advance(steps);
    }
  }
  if (!judges_on_the_way && call_.wants("settled")) is_settled_ = settle();
  Run::Result result = integrator_->finish(last_steps, with_state || viewing_.wants_last_state());
  if (viewing_.is_wanted()) look(&result);
  return result;
}

void RunDriver::store(Run::Result& result) {
  Backend& backend = call_.context().backend();
  const Arrays exact = result.layers;
  std::optional<Unaccounted> narrowing;  // Of a run that went over to f64 by itself.
  if (network_.stepping().precision != network_.stored_precision()) narrowing.emplace(backend.accountant());
  result.output = converted(backend, result.output, network_.stored_precision());
  for (ArrayPtr& layer : result.layers) {
    layer = converted(backend, layer, network_.stored_precision());
    if (narrowing && !std::isfinite(largest(backend, layer)))
      throw Error("the state grew past what f32 can hold; use --precision f64");
  }
  if (!narrowing || network_.dynamics() == nullptr || settles_) return;
  EarlierCalls::Review& review = review_of(call_);
  review.stored.assign(result.layers.begin(), result.layers.end());
  review.exact = exact;
}

Run::Result RunDriver::run(Call& call, const Job& job) {
  const bool is_gene = std::holds_alternative<Gene>(job.equations);
  double longest_step = HUGE_VAL;
  for (int attempt = 0; attempt < (is_gene ? 4 : 6); ++attempt) {
    if (auto result = RunDriver(call, job).follow(longest_step)) return *result;
  }
  if (is_gene)
    throw Error(fmt::format("the output function is too steep for steps of {:.2g}; give a dt=", longest_step));
  throw Error(
      fmt::format("steps of {:.2g} would still be too long for this network, or its state becomes infinite; check the "
                  "equations and the inputs, or give a dt=",
                  longest_step));
}

std::optional<Run::Result> RunDriver::follow(double& longest_step) {
  const bool with_state = job_.with_state;
  try {
    network_.gene() != nullptr ? start_gene(longest_step) : start_dynamics(longest_step);
    checks_last_state_ &= call_.find("own dt") == nullptr;
    Run::Result result = run_to_end(with_state || checks_last_state_);
    if (checks_last_state_) {
      const Unaccounted free(call_.context().backend().accountant());
      if (const std::optional<double> stable = numerics::stable_step_if_unstable(network_, result.layers)) {
        longest_step = *stable;
        if (!given_dt(call_)) return std::nullopt;
        warn_of_instability(*stable);
      }
    }
    if (has_default_steps_) {
      network_.set_state(result.layers);
      inspect(network_);
    }
    viewing_.finish(false);
    call_.context().count_steps(integrator_->taken(), integrator_->run().path());
    call_.give("settled", Number{is_settled_ ? 1.0 : 0.0, true});
    if (trace_.is_wanted()) call_.give("trace", call_.tracer().image(trace_.take()));
    if (!with_state) result.layers.clear();
    store(result);
    return result;
  } catch (const Interrupted&) {
    viewing_.finish(true);
    throw;
  } catch (const StepTooLong& verdict) {
    longest_step = verdict.fitting;
    return std::nullopt;
  } catch (const Diverged& error) {
    if (has_default_steps_) {
      longest_step = network_.stepping().step / 4;
      return std::nullopt;
    }
    if (!has_equal_steps_ || !integrator_)
      throw Error(fmt::format("{}; check that the inputs are finite", error.what()));
    throw Error(fmt::format("{}; try a dt smaller than {:g}, and check that the inputs are finite", error.what(),
                            network_.stepping().step));
  }
}

}  // namespace cnum
