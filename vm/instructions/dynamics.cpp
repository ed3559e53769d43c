#include "vm/instructions/dynamics.h"

#include <algorithm>
#include <iterator>

#include "vm/instructions/boundaries.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/stepping.h"

namespace cnum {
namespace {

void run_dynamics(Call& call) {
  Tracer& tracer = call.tracer();
  const std::vector<Value> starts = call.all("layer");
  std::vector<Value> layers;
  layers.reserve(starts.size());
  for (const Value& start : starts) layers.push_back(tracer.layer(shape_of(start)));

  std::vector<Value> operands = layers;
  for (const Value& constant : call.all("constant")) operands.push_back(constant_operand(tracer, constant));
  tracer.set_boundary(boundary_of(call));
  tracer.set_start_time(call.number("start"));
  if (call.find("seed") != nullptr) tracer.set_key(Seeds::key_of_network(call.whole("seed")));
  const std::vector<Value> rates = call.context().trace(std::get<Formula>(call["equations"]), std::move(operands));
  tracer.set_boundary(call.context().imposed_boundary());

  std::vector<Value> sized = starts;
  std::ranges::copy_if(rates, std::back_inserter(sized), [](const Value& rate) { return shape_of(rate).has_value(); });
  const Stepping stepping = stepping_of(call, network_shape(call, sized));
  check_start(call, starts.front());
  for (const ArrayPtr& layer : RunDriver::run(call, job_for(call, stepping, starts, layers, rates)).layers)
    call.give("result", Image{layer});
}

}  // namespace

Value constant_operand(Tracer& tracer, const Value& operand) {
  const auto* cells = std::get_if<Pending>(&operand);
  return cells != nullptr && (!cells->shape || cells->evolving) ? operand : tracer.computed(operand);
}

RunDriver::Job job_for(const Call& call, const Stepping& stepping, std::span<const Value> starts,
                       std::span<const Value> layers, std::span<const Value> rates) {
  Tracer& tracer = call.tracer();
  Arrays states;
  for (const Value& start : starts) states.push_back(tracer.image(tracer.sized(start, stepping.shape)).array);
  tracer.set_boundary(boundary_of(call));
  auto [program, inputs, boundary, timing] = tracer.equations(rates, layers, stepping.shape);
  check_reach(reach_of(program));
  std::ranges::copy(states, inputs.begin());
  for (std::size_t delay = 0; timing && delay < timing->delays.size(); ++delay)
    inputs[states.size() + delay] = states[timing->delays[delay].layer];
  Dynamics dynamics{stepping, std::move(program), std::move(inputs)};
  dynamics.stepping.boundary = boundary;
  const auto constant_part = [start = states.front()](Moment::Part part) {
    return part == Moment::Part::start ? start : nullptr;
  };
  return {std::move(dynamics), constant_part, true, std::move(timing)};
}

const Instruction& dynamics_instruction() {
  static const Instruction instruction{
      .name = "dynamics",
      .summary = "Runs a network given by equations. Its layers evolve together and in place.",
      .operands = {{.name = "layer", .type = Type::image, .presence = Presence::hidden},
                   {.name = "constant", .presence = Presence::hidden},
                   {.name = "equations", .presence = Presence::hidden},
                   {.name = "result", .type = Type::destination, .presence = Presence::hidden},
                   {.name = "own dt", .presence = Presence::hidden},
                   time_operand()},
      .options = with_stepping_options(
          {{.name = "error",
            .type = Type::number,
            .help = "With no dt, the steps keep the result within about this share of each layer's range.",
            .range = {1e-12, 0.1},
            .fallback = 1e-3},
           start_option(),
           {.name = "seed",
            .type = Type::whole,
            .help = "Picks the numbers of noise(), random() and normal(). With none, each call has others.",
            .range = kCount},
           traced_layers_option()}),
      .example =
          "dynamics heat x rate boundary=zeroflux\n"
          "    x' = rate * laplace(x)\n"
          "end\n"
          "heat a 0.5 10",
      .run = run_dynamics,
      .foresee = RunDriver::foresee,
      .has_gradient = true};
  return instruction;
}

}  // namespace cnum
