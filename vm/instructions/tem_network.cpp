// Runs a .tem file that is nonlinear, layered, delayed or sequenced, as dynamics that are called like a gene.
#include <fmt/format.h>

#include "backends/base/error.h"
#include "vm/instructions/arrays.h"
#include "vm/instructions/boundaries.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/dynamics.h"
#include "vm/instructions/stepping.h"
#include "vm/instructions/tem_file.h"

namespace cnum {
namespace {

class TemEquations {
 public:
  using Opcode = minivm::Opcode;

  // `inputs` and `states` have an entry for each layer.
  TemEquations(Tracer& tracer, const tem::File& file, std::span<const Value> inputs, std::span<const Value> states,
               Opcode output)
      : tracer_(tracer), file_(file), inputs_(inputs), states_(states), output_(output) {}

  std::vector<Value> rates(const Value& bias) {
    if (file_.time == 0) return rates_in(file_.stages.front(), bias);
    const Value now = time_without_loops();
    std::vector<Value> rates(states_.size(), Number{0});  // After the last stage.
    for (std::size_t stage = file_.stages.size(); stage-- > 0;) {
      const Value is_due = apply(Opcode::less, now, Number{start_of(stage + 1)});
      const std::vector<Value> own = rates_in(file_.stages[stage], bias);
      for (std::size_t layer = 0; layer < rates.size(); ++layer)
        rates[layer] = tracer_.apply(Opcode::select, {is_due, own[layer], rates[layer]});
    }
    return rates;
  }

 private:
  Value apply(Opcode opcode, const Value& a, const Value& b) { return tracer_.apply(opcode, {a, b}); }

  // If no loop went round again.
  double start_of(std::size_t stage) {
    if (starts_.empty()) {
      starts_.push_back(0);
      for (const tem::Stage& own : file_.stages) starts_.push_back(starts_.back() + own.time);
    }
    return starts_[stage];
  }

  // A step that starts a rounding before a stage belongs to it.
  Value time_without_loops() {
    Value now = apply(Opcode::add, tracer_.time(), Number{1e-12 * file_.time});
    for (const tem::Loop& loop : file_.loops) {
      const Value rounds =
          apply(Opcode::divide, apply(Opcode::subtract, now, Number{start_of(loop.first)}), Number{loop.round_time});
      const Value done =
          tracer_.apply(Opcode::clamp, {tracer_.apply(Opcode::floor, {rounds}), Number{0}, Number{loop.times - 1}});
      now = apply(Opcode::subtract, now, apply(Opcode::multiply, done, Number{loop.round_time}));
    }
    return now;
  }

  std::vector<Value> rates_in(const tem::Stage& stage, const Value& bias) {
    std::vector<Value> rates;
    for (const Value& state : states_) rates.push_back(apply(Opcode::subtract, bias, state));
    for (const auto& part : stage.parts) {
      const auto [term, is_new] = terms_.try_emplace(part.get());
      if (is_new) term->second = term_of(*part);
      rates[part->layer] = apply(Opcode::add, rates[part->layer], term->second);
    }
    return rates;
  }

  Value signal(char name, int layer, double delay = 0) {
    Value value = name == 'u' ? inputs_[layer] : states_[layer];
    if (delay > 0) value = tracer_.delayed(value, delay);
    return name == 'y' ? tracer_.bounded(tracer_.apply(output_, {value})) : value;
  }

  Value term_of(const tem::Part& part) {
    if (part.keyword == "current") return Number{part.weights.entries.front()};
    Value sum = taps_of(part.weights).empty()
                    ? Number{0}
                    : tracer_.stencil(part.weights, signal(part.source, part.from, part.delay));
    for (const tem::Entry& entry : part.entries) {
      const auto near = [&](char name) { return tracer_.neighbour(signal(name, part.from), entry.down, entry.right); };
      const auto difference = [&](std::size_t first) {
        return apply(Opcode::subtract, signal(part.differences[first], part.layer), near(part.differences[first + 1]));
      };
      Value operand = part.source == 0 ? difference(0) : near(part.source);
      if (entry.takes_difference) operand = apply(Opcode::subtract, signal(part.source, part.from), operand);
      const Value value = value_of(file_.functions.at(entry.function), operand);
      sum =
          apply(Opcode::add, sum, part.differences.size() > 2 ? apply(Opcode::multiply, value, difference(2)) : value);
    }
    return sum;
  }

  // Steps have the y of the first point that is not below v. Lines go on past both ends.
  Value value_of(const tem::Function& function, const Value& v) {
    std::optional<Value> value;
    for (std::size_t i = function.points.size(); i-- > (function.has_lines ? 1 : 0);) {
      const auto [x, y] = function.points[i];
      Value piece = Number{y};
      if (function.has_lines) {
        const auto [left, height] = function.points[i - 1];
        if (left < x && height != y) {
          const Value rise =
              apply(Opcode::multiply, apply(Opcode::subtract, v, Number{left}), Number{(y - height) / (x - left)});
          piece = apply(Opcode::add, rise, Number{height});
        }
      }
      value = value ? tracer_.apply(Opcode::select, {apply(Opcode::less_equal, v, Number{x}), piece, *value}) : piece;
    }
    return *value;
  }

  Tracer& tracer_;
  const tem::File& file_;
  std::span<const Value> inputs_;
  std::span<const Value> states_;
  Opcode output_;
  std::vector<double> starts_;
  std::map<const tem::Part*, Value> terms_;
};

// With several layers, an operand has a channel for each, or one for all.
std::vector<Value> by_layer(const Call& call, std::string_view name, int layers) {
  Tracer& tracer = call.tracer();
  const Value operand = constant_operand(tracer, tracer.signed_truth(call[name]));
  const Index channels = shape_of(operand).value_or(Shape()).channels;
  std::vector<Value> values(layers, operand);
  if (layers == 1 || channels == 1) return values;
  if (channels != layers) {
    throw Error(fmt::format("{} is {}, but the template has {} layers, so it needs one channel or {}", name,
                            describe(operand), layers, layers));
  }
  for (int layer = 0; layer < layers; ++layer) values[layer] = channel_of(tracer, operand, layer);
  return values;
}

const tem::File& file_of(const Call& call) {
  auto& files = call.context().kept<std::map<std::string, tem::File>>();
  const auto known = files.find(call.text("template"));
  return known != files.end() ? known->second
                              : files.emplace(call.text("template"), tem::parse(call.text("template"))).first->second;
}

void run_tem(Call& call) {
  Tracer& tracer = call.tracer();
  const tem::File& file = file_of(call);
  std::vector<Value> inputs = by_layer(call, "U", file.layers);
  const std::vector<Value> starts = by_layer(call, "X0", file.layers);
  const Value bias = call.find("bias") != nullptr ? constant_operand(tracer, call["bias"]) : Number{0};
  const Stepping stepping = stepping_of(call, network_shape(call, std::array{inputs.front(), starts.front(), bias}));
  if (file.layers > 1 && stepping.shape.channels > 1)
    throw Error("with several layers, bias and mask have one channel");
  check_start(call, starts.front());

  std::vector<Value> states;
  for (Value& input : inputs) {
    if (!std::holds_alternative<Image>(input)) input = tracer.bounded(input);
    states.push_back(tracer.layer(stepping.shape));
  }
  const minivm::Opcode output = call.word("y") == "sign" ? minivm::Opcode::sign : minivm::Opcode::sat;
  RunDriver::Job job =
      job_for(call, stepping, starts, states, TemEquations(tracer, file, inputs, states, output).rates(bias));
  job.output = output;
  const Arrays layers = RunDriver::run(call, job).layers;
  const Image state{layers.size() == 1 ? layers.front() : stacked(call.context().backend(), layers)};
  call.give("out", tracer.image(tracer.apply(output, {state})));
  call.give("state", state);
}

}  // namespace

const Instruction& tem_instruction() {
  static const Instruction instruction{
      .name = "tem",
      .summary = "Runs an included .tem file that is nonlinear, layered, delayed or sequenced. A linear one is a gene.",
      .operands = {{"U", Type::image, "The input, which may change with time()."},
                   {"X0", Type::image, "The state at the start: a channel for each layer, or one for all."},
                   {"out", Type::destination, "The output y at the end, with a channel for each layer."},
                   time_operand(),
                   {.name = "template", .presence = Presence::hidden},
                   {.name = "own dt", .presence = Presence::hidden}},
      .options = with_stepping_options(
          {{"bias", Type::image, "Added to each layer's z, cell by cell."},
           {.name = "y", .type = Type::word, .help = "The output function.", .words = {"sat", "sign"}},
           {"state", Type::destination, "Gets x at the end."},
           traced_layers_option()}),
      .example = "-- include GLOBMAX.tem\n-- GLOBMAX 0 a out 50 boundary=zeroflux",
      .run = run_tem,
      .foresee = RunDriver::foresee,
      .has_gradient = true};
  return instruction;
}

}  // namespace cnum
