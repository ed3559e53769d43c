#include "backends/cpu/routine_builder.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/clusters.h"

namespace cnum::cpu {

using minivm::Opcode;

Value RoutineBuilder::add(const Instruction& instruction) {
  routine_.instructions.push_back(instruction);
  return static_cast<Value>(routine_.instructions.size()) - 1;
}

// Gives an earlier load instead, if there is one nearby.
Value RoutineBuilder::load(const Load& load) {
  constexpr Index kSquare = 32;
  const auto square = [](Index offset) { return static_cast<int>(align_down(offset + kSquare / 2, kSquare)); };
  const auto [known, is_new] = loads_.try_emplace({load.input, square(load.down), square(load.right)});
  if (is_new) {
    known->second = add({.action = Action::load, .index = static_cast<std::int32_t>(routine_.loads.size())});
    routine_.loads.push_back(load);
  }
  return known->second;
}

Value RoutineBuilder::input(std::size_t index) { return load({.input = static_cast<int>(index)}); }

std::vector<Value> RoutineBuilder::inputs(std::size_t count) {
  std::vector<Value> values(count);
  for (std::size_t index = 0; index < count; ++index) values[index] = input(index);
  return values;
}

Value RoutineBuilder::constant(ParameterId number) { return add({.action = Action::constant, .number = number}); }

Value RoutineBuilder::apply(Opcode function, Value a, Value b, Value c) {
  const auto index = static_cast<std::int32_t>(&cell_function(function) - minivm::kCellFunctions.data());
  return add({.action = Action::function, .operands = {a, b, c}, .index = index});
}

Value RoutineBuilder::saturated_in(Value value) const {
  const Instruction& source = routine_.instructions[value];
  const bool saturates =
      source.action == Action::function && minivm::kCellFunctions[source.index].opcode == Opcode::sat;
  return saturates ? source.operands[0] : kNone;
}

Value RoutineBuilder::bounded(Value value) {
  const Value clamped = saturated_in(value);
  const bool clamps_input = clamped != kNone && routine_.instructions[clamped].action == Action::load;
  if (canvas_.boundary.kind == Boundary::Kind::periodic || (clamps_input && canvas_.boundary.survives_sat()))
    return value;
  return add({.action = Action::bounded, .operands = {with_neighbours(value), kNone, kNone}});
}

RoutineBuilder::Reading RoutineBuilder::locate(Value value, minivm::Weight tap) {
  if (canvas_.transposed) std::swap(tap.down, tap.right);
  const auto load_of = [&](Value id) { return routine_.loads[routine_.instructions[id].index]; };
  if (routine_.instructions[value].action != Action::load) return {value, tap};
  const Value nearest = load({load_of(value).input, tap.down, tap.right});
  return {nearest, {tap.down - load_of(nearest).down, tap.right - load_of(nearest).right, tap.parameter}};
}

// The same value, in a form that can be read anywhere.
Value RoutineBuilder::with_neighbours(Value value) {
  const Instruction instruction = routine_.instructions[value];
  return instruction.action == Action::constant ? sum({}, instruction.number) : value;
}

void RoutineBuilder::add_term(const Term& term, std::vector<TapCluster>& clusters) {
  const bool saturated = std::ranges::count(forgiven_, saturated_in(term.value)) > 0;
  const Value weighed = saturated ? saturated_in(term.value) : with_neighbours(term.value);
  std::map<Value, minivm::Stencil> readings;
  for (const minivm::Weight& tap : term.taps) {
    const Reading reading = locate(weighed, tap);
    readings[reading.value].push_back(reading.tap);
  }
  for (auto& [value, taps] : readings) add_clusters({value, saturated}, std::move(taps), canvas_.is_low(), clusters);
}

Value RoutineBuilder::add_sum(Value addend, ParameterId offset, std::span<const Term> terms) {
  constexpr std::ptrdiff_t kMostClusters = 64;  // Keeps chains short.
  std::vector<TapCluster> clusters;
  for (const Term& term : terms) add_term(term, clusters);
  auto next = clusters.begin();
  do {
    const auto first = std::exchange(next, next + std::min(kMostClusters, clusters.end() - next));
    const auto index = static_cast<std::int32_t>(routine_.sums.size());
    routine_.sums.emplace_back(first, next);
    addend = add({.action = Action::sum, .operands = {addend, kNone, kNone}, .index = index, .number = offset});
  } while (next != clusters.end());
  return addend;
}

Value RoutineBuilder::stencil(Value value, const minivm::Stencil& taps) {
  if (taps.size() != 1 || taps[0].parameter != minivm::kUnitWeight) return sum(std::array{Term{value, taps}});
  const auto [source, tap] = locate(with_neighbours(value), taps[0]);
  // A load with an offset stays behind a shift, so that locate() meets only those without.
  return add({.action = Action::shift, .operands = {source, kNone, kNone}, .down = tap.down, .right = tap.right});
}

std::vector<Value> RoutineBuilder::splice(const minivm::Graph& graph, std::span<const Value> inputs) {
  std::vector<Value> values;
  values.reserve(graph.nodes.size());
  const auto translate = [&](const minivm::Node& node) {
    const auto operand = [&](int i) { return i < operand_count(node.opcode) ? values[node.operands[i]] : kNone; };
    switch (node.opcode) {
      case Opcode::parameter:
        return constant(node.index);
      case Opcode::input:
        return inputs[node.index];
      case Opcode::row:
        return add({.action = canvas_.transposed ? Action::col : Action::row});
      case Opcode::col:
        return add({.action = canvas_.transposed ? Action::row : Action::col});
      case Opcode::stencil:
        return stencil(operand(0), graph.stencils[node.index]);
      case Opcode::bounded:
        return bounded(operand(0));
      default:
        return apply(node.opcode, operand(0), operand(1), operand(2));
    }
  };
  for (const minivm::Node& node : graph.nodes) values.push_back(translate(node));

  std::vector<Value> results;
  results.reserve(graph.results.size());
  for (const minivm::NodeId result : graph.results) results.push_back(values[result]);
  return results;
}

void RoutineBuilder::output(Value value) {
  add({.action = Action::copy, .operands = {value, kNone, kNone}, .output = outputs_++});
}

Routine RoutineBuilder::finish() {
  schedule(routine_, canvas_.boundary.kind);
  return std::move(routine_);
}

}  // namespace cnum::cpu
