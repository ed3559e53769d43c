#include "vm/instructions/fitting.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "backends/base/error.h"
#include "vm/instructions/call.h"
#include "vm/instructions/optimiser.h"

namespace cnum {
namespace {

struct Fit {
  struct Unknown {
    std::string name;
    Optimiser optimiser;
    Value start;  // Of the round.
    Value gradient;
    double steepest = 0;     // The largest size of its cells.
    bool was_steep = false;  // In some round, or else it has had its warning.
  };

  std::vector<Unknown> unknowns;
  std::int64_t rounds = 0;
  std::int64_t done = 0;
  std::optional<double> loss;  // Of the round under way.
};

struct Fits {
  std::optional<Fit> under_way;
  std::optional<gradients::TapedBackend> taped;  // It keeps its plans from one fit to the next.
};

Fit& fit_of(const Call& call) { return call.context().kept<Fits>().under_way.value(); }

void begin_fit(Call& call) {
  auto& [fit, taped] = call.context().kept<Fits>();
  if (fit) throw Error("a fit cannot run inside another");
  if (!taped) taped.emplace(call.context().backend());
  fit = {.rounds = call.whole("rounds")};
  const Optimiser optimiser(call.word("method") == "adam", call.word("normalize") == "1");
  for (const Value& name : call.all("name")) fit->unknowns.push_back({std::get<Text>(name).text, optimiser});
  call.give("rounds", Number{call.number("rounds")});
}

void begin_round(Call& call) {
  Tracer& tracer = call.tracer();
  gradients::TapedBackend& taped = *call.context().kept<Fits>().taped;
  gradients::Tape& tape = taped.tape();
  Fit& fit = fit_of(call);
  fit.loss.reset();
  for (std::size_t i = 0; const Value& value : call.all("register")) {
    Fit::Unknown& unknown = fit.unknowns[i++];
    if (const std::optional<double> number = number_in(value)) {
      unknown.start = Number{.value = *number, .variable = tape.new_variables(1)};
    } else if (is_image(value)) {
      unknown.start = Image{tape.new_unknown(tracer.image(value).array)};
    } else {
      throw Error(fmt::format("fit changes numbers and images, but '{}' is {}", unknown.name, describe(value)));
    }
    call.give("register", unknown.start);
  }
  tracer.record_on(&taped);
}

void minimize(Call& call) {
  Tracer& tracer = call.tracer();
  Fit& fit = fit_of(call);
  if (fit.loss)
    throw Error(fmt::format("minimize runs twice in round {}; add the losses up, and minimize their sum", fit.done));
  const Value& loss = call["loss"];
  if (!number_in(loss))
    throw Error(fmt::format("the loss must be a number, but is {}; use mean(...) or sum(...)", describe(loss)));
  fit.loss = number_in(loss);
  if (!std::isfinite(*fit.loss)) {
    throw Error(fmt::format("the loss is {} in round {}{}", describe(loss), fit.done,
                            fit.done > 0 ? "; try a smaller rate" : ""));
  }
  const Variable variable = tracer.variable_of(loss);
  gradients::Tape& tape = tracer.record_on(nullptr)->tape();
  const gradients::Backward backward = tape.pull_back(variable);
  std::vector<std::string_view> unreached;
  for (Fit::Unknown& unknown : fit.unknowns) {
    std::optional<Value> gradient;
    if (const auto* image = std::get_if<Image>(&unknown.start)) {
      if (const ArrayPtr slopes = tape.slope_of(image->array)) gradient = Image{slopes};
      unknown.gradient = gradient ? *gradient : tracer.image(tracer.sized(Number{0}, image->array->shape()));
    } else {
      if (const auto slope = backward.slope_of(std::get<Number>(unknown.start).variable)) gradient = Number{*slope};
      unknown.gradient = gradient.value_or(Number{0});
    }
    unknown.steepest = tracer.reduce(tracer.apply(minivm::Opcode::abs, {unknown.gradient}), Reduction::max).value;
    if (!std::isfinite(unknown.steepest)) {
      throw Error(fmt::format(
          "the gradient of '{}' is infinite or NaN in round {}; the run may be chaotic, or pass through a root at 0",
          unknown.name, fit.done));
    }
    if (!gradient && !unknown.was_steep) unreached.push_back(unknown.name);
    unknown.was_steep |= !gradient || unknown.steepest > 0;
    call.give("gradient", unknown.gradient);
  }
  tape.clear();
  if (unreached.empty()) return;
  call.context().warn(fmt::format(
      "the loss does not depend on '{}' in round {}, or only through what has no slope, such as a comparison",
      fmt::join(unreached, "' or '"), fit.done));
}

void end_round(Call& call) {
  Fit& fit = fit_of(call);
  if (!fit.loss) throw Error(fmt::format("round {} of this fit has ended with no minimize", fit.done));
  for (std::size_t i = 0; const Value& value : call.all("register")) {
    Fit::Unknown& unknown = fit.unknowns[i++];
    if (shape_of(value) != shape_of(unknown.start) || (!is_image(value) && !number_in(value))) {
      throw Error(fmt::format("'{}' began the round as {}, and cannot end it as {}", unknown.name,
                              describe(unknown.start), describe(value)));
    }
    call.give("register",
              unknown.optimiser.moved(call.tracer(), value, unknown.gradient, unknown.steepest, call.number("rate")));
  }
  ++fit.done;
  if (Observer* observer = call.context().observer()) observer->on_round(fit.done, fit.rounds, *fit.loss);
}

void end_fit(Call& call) {
  auto& [under_way, taped] = call.context().kept<Fits>();
  const Fit fit = std::exchange(under_way, {}).value();
  call.tracer().record_on(nullptr);
  taped->tape().clear();
  if (Observer* observer = call.context().observer(); observer != nullptr && fit.done < fit.rounds)
    observer->on_round(fit.rounds, fit.rounds, fit.loss.value_or(NAN));
  std::vector<std::string_view> flat;
  for (const Fit::Unknown& unknown : fit.unknowns) {
    if (!unknown.was_steep && fit.done > 1) flat.push_back(unknown.name);
  }
  if (flat.empty()) return;
  call.context().warn(
      fmt::format("the gradient of '{}' was 0 in every round, as it is where all cells saturate; try another start",
                  fmt::join(flat, "' and '")));
}

Parameter hidden(std::string_view name) { return {.name = name, .presence = Presence::hidden}; }

}  // namespace

const Instruction& fit_instruction() {
  static const Instruction instruction{
      .name = "fit",
      .summary = "Runs the block in rounds. After each, the registers move against the gradient of what it minimizes.",
      .operands = {hidden("name")},
      .options = {{.name = "rounds", .type = Type::whole, .help = "How many; COUNTER counts from 0.", .range = kCount},
                  {.name = "rate",
                   .type = Type::number,
                   .help = "Read at the end of each round. At 0 nothing moves.",
                   .range = kNotNegative,
                   .fallback = 0.01},
                  {.name = "method",
                   .type = Type::word,
                   .help = "Under Adam a number moves by about the rate, and under sgd by the rate times its slope.",
                   .words = {"adam", "sgd"}},
                  {.name = "normalize",
                   .type = Type::word,
                   .help = "With 1, each register's gradient is first divided by its norm.",
                   .words = {"0", "1"}}},
      .example = "gain = 0\nfit gain rounds=200 rate=0.05\n    minimize mean((gain * a - 2 * a) ^ 2)\nend",
      .run = begin_fit,
      .has_gradient = true};
  return instruction;
}

const Instruction& begin_round_instruction() {
  static const Instruction instruction{
      .name = "fit", .operands = {hidden("register")}, .run = begin_round, .has_gradient = true};
  return instruction;
}

const Instruction& minimize_instruction() {
  static const Instruction instruction{
      .name = "minimize", .operands = {hidden("loss"), hidden("gradient")}, .run = minimize, .has_gradient = true};
  return instruction;
}

const Instruction& end_round_instruction() {
  static const Instruction instruction{.name = "fit",
                                       .operands = {hidden("register")},
                                       .options = {fit_instruction().parameter("rate")},
                                       .run = end_round,
                                       .has_gradient = true};
  return instruction;
}

const Instruction& end_fit_instruction() {
  static const Instruction instruction{.name = "fit", .run = end_fit, .has_gradient = true};
  return instruction;
}

}  // namespace cnum
