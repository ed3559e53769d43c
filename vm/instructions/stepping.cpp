#include "vm/instructions/stepping.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/instructions/files.h"
#include "vm/instructions/layout.h"

namespace cnum {
namespace {

constexpr double kMaxSteps = 1e12;
constexpr std::size_t kMaxTraceRows = 10'000'000;
// A long run is taken in stretches, so that it ends soon after its state is lost.
constexpr std::int64_t kStretch = 1024;
// Settling is tested this often at least, and more often early on, so no run takes over a quarter more than it must.
constexpr std::int64_t kMostStepsUntested = 16;

// Enough for a wave to wind across the image a few times.
double default_limit(const Shape& shape) {
  return std::max(1e4, 10.0 * static_cast<double>(shape.height + shape.width));
}

Method method_of(std::string_view word) {
  if (word == "euler") return Method::euler;
  return word == "heun" ? Method::heun : Method::rk4;
}

}  // namespace

Parameter time_operand() {
  return {.name = "time",
          .type = Type::number,
          .help = "How long to run; settle runs until no output changes any more, and is the default.",
          .presence = Presence::optional,
          .range = kNotNegative,
          .words = {"settle"}};
}

const Parameter& boundary_option() {
  static const Parameter option{.name = "boundary",
                                .type = Type::number,
                                .help = "Outside the image: that value, the edge repeated, or the opposite side.",
                                .words = {"zeroflux", "periodic"},
                                .fallback = 0};
  return option;
}

std::vector<Parameter> with_stepping_options(std::vector<Parameter> own) {
  Parameter time = time_operand();
  time.help = "The time of calls that give none.";
  own.insert(
      own.end(),
      {boundary_option(),
       time,
       {.name = "dt", .type = Type::number, .help = "The longest step; --dt sets the default.", .range = kPositive},
       {.name = "method", .type = Type::word, .help = "How a step is taken.", .words = {"euler", "heun", "rk4"}},
       {.name = "tol",
        .type = Type::number,
        .help = "A cell has settled when |x'| is less.",
        .range = kPositive,
        .fallback = 1e-4},
       {.name = "limit",
        .type = Type::number,
        .help = "The most time that settling may take: by default 10000, or 10 (height + width) if that is more.",
        .range = kNotNegative},
       {"settled", Type::destination, "Gets 1 if the run ends settled, else 0; reaching the limit is then no error."},
       {"mask", Type::image, "Only cells where it is positive evolve."},
       {"trace", Type::destination, "Gets one cell's t, x and y: a row for the start, and one after each step."},
       {"cell", Type::image, "The traced cell, [ROW COL]; by default the middle one."},
       {"record", Type::file, "Writes y as an animation: .gif, .mp4, .avi or .webm. It has the start and the end."},
       {.name = "every",
        .type = Type::number,
        .help = "The time from one of its frames to the next.",
        .range = kPositive,
        .fallback = 1},
       fps_option(),
       word_bits_option()});
  return own;
}

Boundary boundary_of(const Value* value) {
  if (value == nullptr) return {};
  if (const std::optional<double> number = number_in(*value)) return {Boundary::Kind::fixed, *number};
  const bool wraps = word_for(boundary_option(), std::get<Text>(*value).text) == "periodic";
  return {wraps ? Boundary::Kind::periodic : Boundary::Kind::zeroflux};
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

RunDriver::RunDriver(Call& call, const Shape& shape)
    : call_(call), viewing_(call), settles_(!call.optional_number("time")) {
  const Settings& settings = call.context().settings();
  const double dt = call.optional_number("dt").value_or(settings.dt);
  time_ = settles_ ? call.optional_number("limit").value_or(default_limit(shape)) : call.number("time");
  const double steps = std::ceil(time_ / dt - 1e-6);
  if (steps > kMaxSteps && !settles_) {
    throw Error(fmt::format("a time of {} at dt={} is {} steps, and the limit is {}", time_, dt, steps, kMaxSteps));
  }
  steps_ = static_cast<std::int64_t>(std::min(steps, kMaxSteps));
  stepping_ = {shape, settings.precision, boundary_of(call.find("boundary")), method_of(call.word("method")),
               settles_ || steps_ == 0 ? dt : time_ / steps};
  if (const Value* mask = call.find("mask")) {
    stepping_.mask = call.tracer().image(call.tracer().sized(*mask, {shape.height, shape.width})).array;
  }
  if (call.wants("trace")) choose_traced_cell();
}

void RunDriver::choose_traced_cell() {
  const Shape& shape = stepping_.shape;
  traced_cell_ = {.row = shape.height / 2, .col = shape.width / 2};
  const Value* given = call_.find("cell");
  if (given == nullptr) return;
  if (shape_of(*given).value_or(Shape()).cells() != 2)
    throw Error("cell must be [ROW COL], but is " + describe(*given));
  const std::vector<double> place = call_.tracer().matrix(*given).entries;
  const auto inside = [](double at, Index size) {
    return at >= 0 && at < static_cast<double>(size) && at == std::floor(at);
  };
  if (!inside(place[0], shape.height) || !inside(place[1], shape.width)) {
    throw Error(fmt::format("there is no cell [{} {}] in an image of {}; rows and columns count from 0", place[0],
                            place[1], to_string(shape)));
  }
  traced_cell_ = {.row = static_cast<Index>(place[0]), .col = static_cast<Index>(place[1])};
}

void RunDriver::note_trace() {
  if (!traced_cell_) return;
  if (trace_.size() == 3 * kMaxTraceRows) throw Error(fmt::format("a trace is limited to {} rows", kMaxTraceRows));
  const Run::Probe probe = run_->probe(traced_cell_->row, traced_cell_->col);
  trace_.insert(trace_.end(), {static_cast<double>(taken_) * stepping_.step, probe.state, probe.output});
}

void RunDriver::look(const Run::Result* last) {
  const auto image = [&](Moment::Part part) {
    Backend& backend = call_.context().backend();
    const Unaccounted looking(backend.accountant());
    if (part < Moment::Part::state) return constant_parts_(part);
    const bool wants_output = part == Moment::Part::output;
    const Run::Result now = last != nullptr ? *last : run_->show(wants_output);
    return converted(backend, wants_output && now.output ? now.output : now.layers.front(), stepping_.precision);
  };
  viewing_.see({stepping_.shape, stepping_.step, taken_, steps_, settles_, last != nullptr, image});
}

void RunDriver::advance(std::int64_t steps) {
  for (const std::int64_t end = taken_ + steps; taken_ < end;) {
    check_interrupt();
    const std::int64_t stretch = std::min({traced_cell_ ? 1 : kStretch, end - taken_, viewing_.due() - taken_});
    run_->advance(stretch);
    taken_ += stretch;
    note_trace();
    if (taken_ == viewing_.due() && taken_ < steps_) look();
  }
}

bool RunDriver::is_settled() {
  const double tolerance = call_.number("tol");
  return run_->measure(ir::kSpeed, tolerance, Rect::of(stepping_.shape)) < tolerance;
}

bool RunDriver::settle() {
  while (!is_settled()) {
    if (taken_ == steps_) return false;
    advance(std::min(std::clamp<std::int64_t>(taken_ / 4, 1, kMostStepsUntested), steps_ - taken_));
  }
  return true;
}

Run::Result RunDriver::run_to_end(bool with_state) {
  note_trace();
  if (viewing_.is_wanted()) look();
  if (settles_) {
    const bool settled = settle();
    if (!settled && !call_.wants("settled")) {
      throw Error(
          fmt::format("the network did not settle by limit={}; give a time, a higher limit=, a smaller dt=, or "
                      "settled=REGISTER to go on regardless",
                      time_));
    }
    call_.give("settled", Number{settled ? 1.0 : 0.0, true});
    steps_ = taken_;
  } else if (call_.wants("settled") || traced_cell_) {
    advance(steps_);
    if (call_.wants("settled")) call_.give("settled", Number{is_settled() ? 1.0 : 0.0, true});
  } else {
    // The last stretch is left to finish(), where a back end may fuse it with making the output.
    while (steps_ - taken_ > std::min(kStretch, viewing_.due() - taken_))
      advance(std::min(kStretch, viewing_.due() - taken_));
  }
  Run::Result result = run_->finish(steps_ - taken_, with_state || viewing_.wants_last_state());
  taken_ = steps_;
  if (viewing_.is_wanted()) look(&result);
  return result;
}

Run::Result RunDriver::follow(std::unique_ptr<Run> run, ConstantParts constant_parts, bool with_state) {
  run_ = std::move(run);
  constant_parts_ = std::move(constant_parts);
  try {
    Run::Result result = run_to_end(with_state);
    viewing_.finish();
    Backend& backend = call_.context().backend();
    call_.context().count_steps(steps_, run_->path());
    if (traced_cell_) {
      const auto rows = static_cast<Index>(trace_.size() / 3);
      call_.give("trace", call_.tracer().image(std::make_shared<const Matrix>(Matrix{rows, 3, std::move(trace_)})));
    }
    result.output = converted(backend, result.output, stepping_.precision);
    if (!with_state) result.layers.clear();
    for (ArrayPtr& layer : result.layers) layer = converted(backend, layer, stepping_.precision);
    return result;
  } catch (const Interrupted&) {
    viewing_.finish();
    throw;
  } catch (const Diverged& error) {
    throw Error(fmt::format("{}; try a dt smaller than {:g}, and check that the inputs are finite", error.what(),
                            stepping_.step));
  }
}

}  // namespace cnum
