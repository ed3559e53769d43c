#include "vm/instructions/stepping.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "vm/instructions/boundaries.h"
#include "vm/instructions/colours.h"
#include "vm/instructions/files.h"
#include "vm/instructions/layout.h"
#include "vm/numerics/integrator.h"

namespace cnum {
namespace {

Method method_of(std::string_view word) {
  if (word == "euler") return Method::euler;
  return word == "heun" ? Method::heun : Method::rk4;
}

}  // namespace

Parameter time_operand() {
  return {.name = "time",
          .type = Type::number,
          .help = "How long to run; settle runs until the network has come to rest, and is the default.",
          .presence = Presence::optional,
          .range = kNotNegative,
          .words = {"settle"}};
}

std::vector<Parameter> with_stepping_options(std::vector<Parameter> own) {
  Parameter time = time_operand();
  time.help = "The time of calls that give none.";
  own = with_boundary_options(std::move(own));
  own.insert(
      own.end(),
      {time,
       {.name = "dt",
        .type = Type::number,
        .help = "Takes equal steps of at most this. With none here or from --dt, the steps are chosen.",
        .range = kPositive},
       {.name = "method", .type = Type::word, .help = "How a step is taken.", .words = {"euler", "heun", "rk4"}},
       {.name = "tol",
        .type = Type::number,
        .help = "Settles as soon as every |x'| is less, in place of judging the distance from rest.",
        .range = kPositive},
       {.name = "limit",
        .type = Type::number,
        .help = "The most time that settling may take. By default a run goes on while it converges.",
        .range = kNotNegative},
       {"settled", Type::destination, "Gets 1 if the run ends settled, else 0; reaching the limit is then no error."},
       {.name = "needs",
        .type = Type::number,
        .help = "The start that the network is made for. Any other number gives a warning.",
        .words = {"image"}},
       {"mask", Type::image, "Only cells where it is positive evolve."},
       {.name = "trace",
        .type = Type::destination,
        .help = "Gets one cell's t, x and y: a row for the start, and one after each step.",
        .has_slope = false},
       {"cell", Type::image, "The traced cell, [ROW COL]; by default the middle one."},
       {"record", Type::file,
        "Writes y to .gif, .mp4, .avi or .webm, or its numbers to .npy. It has the start and the end."},
       {.name = "every",
        .type = Type::number,
        .help = "The time from one of its frames to the next.",
        .range = kPositive,
        .fallback = 1},
       fps_option(),
       word_bits_option()});
  return with_colour_options(std::move(own));
}

Shape network_shape(const Call& call, std::span<const Value> values) {
  std::optional<Shape> shape;
  const Value* sizeless = nullptr;
  const auto include = [&](const Value& value) {
    shape = joint_shape(shape, shape_of(value));
    if (is_image(value)) sizeless = &value;
  };
  std::ranges::for_each(values, include);
  if (const Value* mask = call.find("mask")) include(*mask);
  if (shape) return *shape;
  if (sizeless != nullptr) return call.tracer().shape(*sizeless);
  throw Error("every operand is a number, so the network has no size; make one with NEW, or write [0] for one cell");
}

void check_reach(const Margin& reach) {
  if (reach.widest() <= minivm::kMaxMargin) return;
  throw Error(
      fmt::format("the network couples cells {} apart, and the limit is {}", reach.widest(), minivm::kMaxMargin));
}

std::optional<double> given_dt(const Call& call) {
  return call.find("dt") != nullptr ? call.number("dt") : call.context().settings().dt;
}

Stepping stepping_of(const Call& call, const Shape& shape) {
  Stepping stepping{shape, call.context().settings().precision, {}, method_of(call.word("method"))};
  if (const Value* mask = call.find("mask")) {
    stepping.mask = call.tracer().image(call.tracer().sized(*mask, {shape.height, shape.width})).array;
  }
  return stepping;
}

Parameter start_option() {
  return {.name = "start", .type = Type::number, .help = "What time() is at the start.", .fallback = 0};
}

Parameter traced_layers_option() {
  return {.name = "layers",
          .type = Type::word,
          .help = "With all, the trace has t and a column for each layer.",
          .words = {"first", "all"}};
}

void check_start(const Call& call, const Value& start) {
  const std::optional<double> number = number_in(start);
  if (!number || call.find("needs") == nullptr || call.optional_number("needs") == number) return;
  const std::optional<double> needed = call.optional_number("needs");
  call.context().warn(
      fmt::format("this network is made to start from {}, but starts from {}; --help says what it needs",
                  needed ? fmt::to_string(*needed) : "an image", *number));
}

std::int64_t equal_steps_in(double time, double dt) {
  constexpr double kMaxSteps = 1e12;
  const double steps = numerics::steps_for(time, dt);
  if (steps <= kMaxSteps) return static_cast<std::int64_t>(steps);
  throw Error(fmt::format("a time of {} at dt={} is {} steps, and the limit is {}", time, dt, steps, kMaxSteps));
}

}  // namespace cnum
