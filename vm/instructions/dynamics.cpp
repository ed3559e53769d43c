#include <algorithm>
#include <iterator>

#include "vm/instructions/catalogue.h"
#include "vm/instructions/run_driver.h"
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
  for (const Value& constant : call.all("constant")) {
    // One such as (row() > 3) takes its size from the network, once that is known.
    operands.push_back(shape_of(constant) ? tracer.computed(constant) : constant);
  }
  tracer.set_boundary(boundary_of(call.find("boundary")));
  const std::vector<Value> rates = call.context().trace(std::get<Formula>(call["equations"]), std::move(operands));
  tracer.set_boundary({});

  std::vector<Value> sized = starts;
  std::ranges::copy_if(rates, std::back_inserter(sized), [](const Value& rate) { return shape_of(rate).has_value(); });
  const Shape shape = network_shape(call, sized);
  const Stepping stepping = stepping_of(call, shape);
  check_start(call, starts.front());
  Tracer::Equations traced = tracer.equations(rates, layers);
  check_reach(reach_of(traced.program));
  for (std::size_t layer = 0; layer < starts.size(); ++layer) {
    traced.inputs[layer] = tracer.image(tracer.sized(starts[layer], shape)).array;
  }

  const auto constant_part = [start = traced.inputs.front()](Moment::Part part) {
    return part == Moment::Part::start ? start : nullptr;
  };
  const Dynamics dynamics{stepping, std::move(traced.program), std::move(traced.inputs)};
  for (const ArrayPtr& layer : RunDriver::run(call, dynamics, constant_part, true).layers) {
    call.give("result", Image{layer});
  }
}

}  // namespace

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
            .fallback = 1e-3}}),
      .example =
          "dynamics heat x rate boundary=zeroflux\n"
          "    x' = rate * stencil([0 1 0; 1 -4 1; 0 1 0], x)\n"
          "end\n"
          "heat a 0.5 10",
      .run = run_dynamics,
      .foresee = RunDriver::foresee};
  return instruction;
}

}  // namespace cnum
