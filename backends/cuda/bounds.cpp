#include "backends/cuda/bounds.h"

#include <algorithm>
#include <cmath>

#include "backends/cuda/memory.h"

namespace cnum::cuda {
namespace {

// Far enough below the largest float that no rounding carries a cell there.
double unless_huge(double bound) { return bound < 1e30 ? bound : HUGE_VAL; }

double bound_outside(const Boundary& boundary) { return bound_of_number(boundary.value); }

double gain_of(const Taps& taps) {
  double gain = 0;
  for (const Tap& tap : taps) gain += std::abs(tap.weight);
  return gain;
}

double bound_of_function(minivm::Opcode opcode, double a, double b, double c) {
  using enum minivm::Opcode;
  if (cell_function(opcode).gives_truth || opcode == bipolar) return 1;
  switch (opcode) {
    case negate:
    case abs:
      return a;
    case sat:
    case sign:
    case tanh:
    case sigmoid:
    case sin:
    case cos:
      return std::isfinite(a) ? 1 : a;
    case floor:
    case round:
      return a + 1;
    case add:
    case subtract:
      return a + b;
    case multiply:
      return a * b;
    case min:
    case max:
    case clamp:
      return std::max({a, b, c});
    case select:
      return std::max(b, c);
    default:
      return HUGE_VAL;
  }
}

}  // namespace

double bound_of_number(double number) { return unless_huge(std::abs(number)); }

double bound_of(const Array& array) { return unless_huge(dynamic_cast<const DeviceArray&>(array).bound); }

double bound_of(const Map& map) {
  using minivm::Opcode;
  const minivm::Program& program = map.program;
  std::vector<double> bounds;
  for (const minivm::Node& node : program.nodes) {
    const auto operand = [&](int i) { return i < operand_count(node.opcode) ? bounds[node.operands[i]] : 0; };
    double bound = 2.0 * kMaxSide;  // Of a row or a column.
    if (is_cell_function(node.opcode)) bound = bound_of_function(node.opcode, operand(0), operand(1), operand(2));
    if (node.opcode == Opcode::parameter) bound = std::abs(program.parameters[node.index]);
    if (node.opcode == Opcode::input) bound = std::max(bound_of(*map.inputs[node.index]), bound_outside(map.boundary));
    if (node.opcode == Opcode::bounded) bound = std::max(operand(0), bound_outside(map.boundary));
    if (node.opcode == Opcode::stencil) {
      bound = operand(0) * unless_huge(gain_of(taps_of(program.stencils[node.index], program.parameters)));
    }
    bounds.push_back(unless_huge(bound));
  }
  return bounds[program.results.front()];
}

double bound_of(const Noise& noise) {
  constexpr double kMostDeviations = 40;  // No double is as small as the chance of more.
  const double widest = noise.distribution == Noise::Distribution::uniform ? 1 : kMostDeviations;
  return unless_huge(std::abs(noise.offset) + widest * std::abs(noise.scale));
}

// A step of at most 1 takes x part of the way to A * y + B * u + z.
double bound_of_goal(const Gene& gene) {
  if (!(gene.stepping.step >= 0 && gene.stepping.step <= 1)) return HUGE_VAL;
  const auto bound_of_field = [](const Field& field) {
    const auto* number = std::get_if<double>(&field);
    return number != nullptr ? bound_of_number(*number) : bound_of(*std::get<ArrayPtr>(field));
  };
  const double outside = bound_outside(gene.stepping.boundary);
  const double control =
      gene.control.empty() ? 0 : unless_huge(gain_of(gene.control)) * std::max(bound_of_field(gene.input), outside);
  return unless_huge(gain_of(gene.feedback) * std::max(1.0, outside) + control + std::abs(gene.z) +
                     bound_of_field(gene.bias));
}

}  // namespace cnum::cuda
