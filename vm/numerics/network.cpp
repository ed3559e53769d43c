#include "vm/numerics/network.h"

#include <algorithm>

#include "vm/numerics/delayed_run.h"

namespace cnum::numerics {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// So that `a == 0.1` stays true of a cell that was stored in f32.
void round_compared_numbers(minivm::Program& program) {
  for (const minivm::Node& node : program.nodes) {
    if (!is_cell_function(node.opcode) || !cell_function(node.opcode).gives_truth) continue;
    for (const NodeId operand : std::span(node.operands).first(operand_count(node.opcode))) {
      if (program.nodes[operand].opcode != Opcode::parameter) continue;
      double& number = program.parameters[program.nodes[operand].index];
      number = round_to(Precision::f32, number);
    }
  }
}

}  // namespace

Network::Network(Backend& backend, std::variant<Gene, Dynamics> equations, std::shared_ptr<const Timing> timing)
    : backend_(backend),
      equations_(std::move(equations)),
      stored_precision_(stepping().precision),
      timing_(std::move(timing)) {
  set_time(0, 0);
}

const Timing& Network::timing() const {
  static const Timing kNone;
  return timing_ ? *timing_ : kNone;
}

std::unique_ptr<Run> Network::start() const {
  if (!timing_) return std::visit([&](const auto& own) { return backend_.start(own); }, equations_);
  if (timing_->delays.empty()) return backend_.start(forced());
  return std::make_unique<DelayedRun>(*this, past_ ? *past_ : Past());
}

Dynamics Network::forced() const {
  Dynamics forced = *dynamics();
  forced.signals = {timing_->forcing.parameters(),
                    [timing = timing_, h = stepping().step, first = elapsed_, steps = steps_, earliest = earliest_,
                     latest = latest_](Instant instant, std::span<double> values) {
                      const double time = first + (static_cast<double>(instant.step) + instant.share) * h;
                      instant.step += steps;
                      timing->forcing.write(std::clamp(time, earliest, latest), instant, h, values);
                    }};
  return forced;
}

void Network::set_time(double elapsed, std::int64_t steps) {
  elapsed_ = elapsed;
  steps_ = steps;
  if (!timing_) return;
  const std::vector<minivm::ParameterId> varying = timing_->forcing.parameters();
  std::vector<double> values(varying.size());
  timing_->forcing.write(std::clamp(elapsed, earliest_, latest_), {}, 0, values);
  for (std::size_t i = 0; i < values.size(); ++i)
    std::get<Dynamics>(equations_).rates.parameters[varying[i]] = values[i];
}

void Network::hold_time_within(double earliest, double latest) {
  earliest_ = earliest;
  latest_ = latest;
  set_time(elapsed_, steps_);
}

void Network::catch_up(Run& run, double elapsed, std::int64_t steps) {
  set_state(run.show(false).layers);
  set_time(elapsed, steps);
  if (const auto* delayed = dynamic_cast<const DelayedRun*>(&run)) {
    past_ = delayed->past();
    std::get<Dynamics>(equations_).inputs = delayed->inputs();
  }
}

void Network::set_delayed(const Arrays& states) {
  std::ranges::copy(states, std::get<Dynamics>(equations_).inputs.begin() + layer_count());
  past_.reset();  // The run has its own.
}

Arrays Network::state() const {
  if (gene() == nullptr) return {dynamics()->inputs.begin(), dynamics()->inputs.begin() + layer_count()};
  if (const auto* array = std::get_if<ArrayPtr>(&gene()->start)) return {*array};
  minivm::Builder builder;
  return {backend_.map({{}, stepping().precision, builder.extract(builder.constant(std::get<double>(gene()->start)))})};
}

void Network::set_state(const Arrays& layers) {
  if (auto* own = std::get_if<Gene>(&equations_)) {
    own->start = layers.front();
  } else {
    std::copy_n(layers.begin(), layer_count(), std::get<Dynamics>(equations_).inputs.begin());
  }
}

void Network::widen() {
  const Unaccounted free(backend_.accountant());  // A simulated machine has its own words.
  ArraySlots arrays{&stepping().mask};
  if (auto* own = std::get_if<Gene>(&equations_)) {
    for (Field* field : {&own->input, &own->start, &own->bias}) arrays.push_back(std::get_if<ArrayPtr>(field));
    if (own->output) round_compared_numbers(*own->output);
  } else {
    auto& [unused, rates, inputs, signals] = std::get<Dynamics>(equations_);
    for (ArrayPtr& input : inputs) arrays.push_back(&input);
    round_compared_numbers(rates);
  }
  for (ArrayPtr* array : arrays) {
    if (array != nullptr) *array = converted(backend_, *array, Precision::f64);
  }
  stepping().precision = Precision::f64;
}

Map Network::where_evolving(minivm::Builder& builder, NodeId node) const {
  Map map{stepping().shape, stepping().precision, {}, dynamics()->inputs, stepping().boundary};
  if (stepping().mask) {
    node = builder.apply(Opcode::select, builder.input(static_cast<int>(map.inputs.size())), node, builder.constant(0));
    map.inputs.push_back(stepping().mask);
  }
  map.program = builder.extract(node);
  return map;
}

Map Network::rate_of(int layer) const {
  const auto& [own, rates, inputs, signals] = *dynamics();
  Map map{own.shape,
          own.precision,
          {part_of(rates, rates.results[layer]), rates.parameters, rates.variables},
          inputs,
          own.boundary};
  if (!own.mask) return map;
  minivm::Builder builder;
  std::vector<NodeId> nodes(inputs.size());
  for (int input = 0; input < std::ssize(nodes); ++input) nodes[input] = builder.input(input);
  return where_evolving(builder, builder.splice(map.program, nodes));
}

std::vector<double> Network::speeds() const {
  minivm::Builder builder;
  std::vector<NodeId> inputs(dynamics()->inputs.size());
  for (int input = 0; input < std::ssize(inputs); ++input) inputs[input] = builder.input(input);
  std::vector<double> speeds;
  minivm::Program one = dynamics()->rates;
  for (const NodeId rate : dynamics()->rates.results) {
    one.results = {rate};
    const NodeId size = builder.apply(Opcode::abs, builder.splice(one, inputs));
    speeds.push_back(backend_.reduce(where_evolving(builder, size), Reduction::max));
  }
  return speeds;
}

}  // namespace cnum::numerics
