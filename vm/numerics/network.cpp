#include "vm/numerics/network.h"

#include <algorithm>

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

std::unique_ptr<Run> Network::start() const {
  return std::visit([&](const auto& own) { return backend_.start(own); }, equations_);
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
    auto& [unused, rates, inputs] = std::get<Dynamics>(equations_);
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
