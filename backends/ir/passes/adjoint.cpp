#include "backends/ir/passes/adjoint.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cnum::ir {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// Whether the stencil is its own transpose, and leaves the boundary of an image as it is.
bool suits_mirror(const minivm::Stencil& stencil, Boundary::Kind kind) {
  const std::set<minivm::Weight> taps(stencil.begin(), stencil.end());
  return (kind == Boundary::Kind::zeroflux || reach_of(stencil).widest() <= 1) &&
         std::ranges::all_of(stencil, [&](const minivm::Weight& tap) {
           return taps.contains({-tap.down, tap.right, tap.parameter}) &&
                  taps.contains({tap.down, -tap.right, tap.parameter});
         });
}

}  // namespace

bool Unknowns::weigh_in(const minivm::Stencil& stencil) const {
  return std::ranges::any_of(stencil, [&](const minivm::Weight& tap) { return parameters.contains(tap.parameter); });
}

std::vector<bool> varying_nodes(const minivm::Graph& graph, const Unknowns& unknowns) {
  std::vector<bool> varies;
  varies.reserve(graph.nodes.size());
  for (const auto& [opcode, operands, index] : graph.nodes) {
    bool own = opcode == Opcode::input       ? unknowns.inputs[index]
               : opcode == Opcode::parameter ? unknowns.parameters.contains(index)
                                             : opcode == Opcode::stencil && unknowns.weigh_in(graph.stencils[index]);
    for (int i = 0; i < operand_count(opcode); ++i)
      own |= varies[operands[i]] && (!is_cell_function(opcode) || terms::has_slope(opcode, i));
    varies.push_back(own);
  }
  return varies;
}

bool has_own_adjoint(const minivm::Graph& graph, const Unknowns& unknowns, const Boundary& boundary) {
  using Kind = Boundary::Kind;
  constexpr int kMostReach = minivm::kMaxMargin / 4;
  if (graph.stencils.empty()) return true;
  if (reach_of(graph).widest() > kMostReach) return false;
  const std::vector<bool> varies = varying_nodes(graph, unknowns);
  const bool is_mirrored = boundary.kind == Kind::zeroflux || boundary.kind == Kind::nearest;
  std::vector<bool> has_boundary;  // Its cells outside are copies of those inside, or else one known number.
  for (const auto& [opcode, operands, index] : graph.nodes) {
    const bool own_varies = varies[has_boundary.size()];
    bool own = opcode != Opcode::row && opcode != Opcode::col;
    for (int i = 0; i < operand_count(opcode); ++i) own &= has_boundary[operands[i]];
    if (opcode == Opcode::parameter) own = boundary.kind != Kind::fixed || !own_varies;
    if (opcode == Opcode::stencil) {
      const bool turns = !is_mirrored || suits_mirror(graph.stencils[index], boundary.kind);
      if ((own_varies && !own) || (varies[operands[0]] && !turns)) return false;
      own &= turns && (boundary.kind == Kind::periodic || boundary.kind == Kind::zeroflux);
    }
    has_boundary.push_back(own || opcode == Opcode::bounded);
  }
  return true;
}

Boundary Weighing::boundary(const Boundary& of_inputs, std::span<const double> parameters) const {
  if (of_inputs.kind != Boundary::Kind::fixed) return of_inputs;
  std::vector<double> values(operand.nodes.size());
  for (std::size_t id = 0; id < values.size(); ++id) {
    const auto& [opcode, operands, index] = operand.nodes[id];
    values[id] = is_cell_function(opcode) ? apply(opcode, values[operands[0]], values[operands[1]], values[operands[2]])
                 : opcode == Opcode::parameter ? parameters[index]
                                               : of_inputs.value;
  }
  return {of_inputs.kind, values[operand.results.front()]};
}

Exponents exponents_of(const minivm::Graph& graph, const Unknowns& unknowns, std::span<const double> parameters) {
  Exponents exponents;
  for (const minivm::Node& node : graph.nodes) {
    if (node.opcode != Opcode::power) continue;
    const auto& [opcode, operands, index] = graph.nodes[node.operands[1]];
    if (opcode == Opcode::parameter && !unknowns.parameters.contains(index) && std::isfinite(parameters[index]))
      exponents.emplace(index, parameters[index]);
  }
  return exponents;
}

AdjointWriter::AdjointWriter(const Boundary& boundary, Parameters& parameters, Exponents exponents, bool guards)
    : boundary_(boundary), parameters_(parameters), exponents_(std::move(exponents)), guards_(guards) {}

NodeId AdjointWriter::constant(double number) {
  const auto [known, is_new] = constants_.try_emplace(number, static_cast<ParameterId>(parameters_.size()));
  if (is_new) parameters_.push_back(number);
  return parameter(known->second);
}

NodeId AdjointWriter::plus(Sum sum, NodeId more) {
  if (!sum) return more;
  if (node(*sum).opcode == Opcode::negate) std::swap(*sum, more);
  return node(more).opcode == Opcode::negate ? apply(Opcode::subtract, *sum, node(more).operands[0])
                                             : apply(Opcode::add, *sum, more);
}

// A slope of 0 wins too, so that sqrt(a * a) has the slope of abs(a) at 0.
NodeId AdjointWriter::times(const terms::Term& slope, NodeId adjoint, bool is_guarded) {
  if (slope.number() == 1) return adjoint;
  if (slope.number() == -1) return apply(Opcode::negate, adjoint);
  const terms::Term change(writer_, adjoint);
  if (slope.is_truth()) return choose(slope, change, 0).node(writer_);
  const bool is_plain = !is_guarded || node(slope.node(writer_)).opcode == Opcode::parameter;
  return (is_plain ? slope * change : choose(slope != 0 && change != 0, slope * change, 0)).node(writer_);
}

NodeId AdjointWriter::without_factors(NodeId adjoint, std::vector<ParameterId>& factors) const {
  while (node(adjoint).opcode == Opcode::multiply && node(node(adjoint).operands[0]).opcode == Opcode::parameter) {
    factors.push_back(node(node(adjoint).operands[0]).index);
    adjoint = node(adjoint).operands[1];
  }
  return adjoint;
}

NodeId AdjointWriter::transposed(minivm::Stencil taps, NodeId adjoint) {
  // These are applied afterwards, as the rest may then be a field that needs no copy.
  std::vector<ParameterId> factors;
  adjoint = without_factors(adjoint, factors);
  if (node(adjoint).opcode != Opcode::input) adjoint = apply(Opcode::bounded, adjoint);
  if (boundary_.value != 0) {
    const terms::Term is_outside = terms::Term(writer_, apply(Opcode::bounded, constant(0))) != 0;
    adjoint = choose(is_outside, 0, {writer_, adjoint}).node(writer_);
  }
  for (minivm::Weight& tap : taps) tap = {-tap.down, -tap.right, tap.parameter};
  std::ranges::reverse(taps);
  adjoint = weigh(adjoint, taps);
  for (const ParameterId factor : factors) adjoint = apply(Opcode::multiply, parameter(factor), adjoint);
  return adjoint;
}

AdjointWriter::Adjoints AdjointWriter::reverse(const minivm::Graph& graph, std::span<const NodeId> inputs,
                                               const Unknowns& unknowns, std::span<const Sum> seeds) {
  const auto count = static_cast<NodeId>(graph.nodes.size());
  minivm::Graph every_node = graph;
  every_node.results.resize(count);
  std::iota(every_node.results.begin(), every_node.results.end(), 0);
  const std::vector<NodeId> values = splice(every_node, inputs);
  const std::vector<bool> varies = varying_nodes(graph, unknowns);

  std::vector<Sum> sums(count);
  std::vector<bool> is_guarded(count, guards_);
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    if (seeds[i] && varies[graph.results[i]]) sums[graph.results[i]] = plus(sums[graph.results[i]], *seeds[i]);
  }
  Adjoints adjoints{std::vector<Sum>(inputs.size())};
  for (NodeId id = count; id-- > 0;) {
    if (!sums[id]) continue;
    const auto& [opcode, operands, index] = graph.nodes[id];
    const NodeId adjoint = *sums[id];
    const bool guards = is_guarded[id] || opcode == Opcode::select || opcode == Opcode::sqrt || opcode == Opcode::power;
    const auto pass_on = [&](NodeId operand, NodeId share) {
      sums[operand] = plus(sums[operand], share);
      is_guarded[operand] = is_guarded[operand] || guards;
    };
    if (opcode == Opcode::input) {
      adjoints.inputs[index] = plus(adjoints.inputs[index], adjoint);
    } else if (opcode == Opcode::parameter) {
      adjoints.parameters.emplace(index, adjoint);
    } else if (opcode == Opcode::bounded) {
      pass_on(operands[0], adjoint);
    } else if (opcode == Opcode::stencil) {
      const minivm::Stencil& taps = graph.stencils[index];
      if (unknowns.weigh_in(taps))
        adjoints.stencils.push_back({{taps, part_of(graph, operands[0])}, values[operands[0]], adjoint});
      if (varies[operands[0]]) pass_on(operands[0], transposed(taps, adjoint));
    } else {
      const minivm::Node& second = graph.nodes[operands[1]];
      const bool has_exponent =
          opcode == Opcode::power && second.opcode == Opcode::parameter && exponents_.contains(second.index);
      const terms::Term b = has_exponent ? exponents_.at(second.index) : terms::Term(writer_, values[operands[1]]);
      const std::array slopes = slopes_of(opcode, {writer_, values[operands[0]]}, b, {writer_, values[id]});
      for (int i = 0; i < operand_count(opcode); ++i) {
        if (varies[operands[i]] && terms::has_slope(opcode, i)) pass_on(operands[i], times(slopes[i], adjoint, guards));
      }
    }
  }
  return adjoints;
}

}  // namespace cnum::ir
