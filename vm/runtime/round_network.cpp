#include "vm/runtime/round_network.h"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "backends/base/interrupts.h"
#include "backends/interface/wide_stencils.h"
#include "backends/ir/minivm_builder.h"
#include "vm/values/deferred.h"

namespace cnum {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// Past these the Maps are faster. A tile repeats the work in its margins, and holds all its fields in the cache.
constexpr std::size_t kMostNodes = 1000;
constexpr std::size_t kMostFields = 16;
constexpr int kMostReach = 8;
constexpr int kMostComputedMargin = 3;

// The places among Round::changed of the registers whose old images the round needs.
std::vector<std::size_t> carried_by(const Round& round) {
  std::vector<Round::Source> read = round.results;
  for (const Round::Assignment& assignment : round.assignments) {
    read.insert(read.end(), assignment.inputs.begin(), assignment.inputs.end());
  }
  std::vector<std::size_t> carried;
  for (std::size_t i = 0; i < round.changed.size(); ++i) {
    if (std::ranges::count(read, Round::Source{.reg = round.changed[i]}) > 0) carried.push_back(i);
  }
  return carried;
}

// Has the graph read that input in the parameter's place, if it has the parameter. False if nothing can stand for it.
bool make_input(minivm::ParameterId parameter, std::size_t input, minivm::Graph& graph) {
  for (const minivm::Stencil& stencil : graph.stencils) {
    if (std::ranges::count(stencil, parameter, &minivm::Weight::parameter) > 0) return false;
  }
  const auto node = std::ranges::find(graph.nodes, minivm::Node{.opcode = Opcode::parameter, .index = parameter});
  if (node == graph.nodes.end()) return true;
  // Code is made anew for each exponent that has a short cut.
  const auto raises_to_it = [&](const minivm::Node& other) {
    return other.opcode == Opcode::power && other.operands[1] == node - graph.nodes.begin();
  };
  if (std::ranges::any_of(graph.nodes, raises_to_it)) return false;
  *node = {.opcode = Opcode::input, .index = static_cast<std::int32_t>(input)};
  return true;
}

// Joins the assignments in one program.
class Joiner {
 public:
  Joiner(const Round& round, std::vector<Round::Source> layers, std::span<const Round::Variable> variables)
      : round_(round), variables_(variables), fields_(std::move(layers)), made_(round.assignments.size()) {}

  // False if the network cannot give what the Map does.
  bool add(std::size_t index) {
    const Round::Assignment& assignment = round_.assignments[index];
    minivm::Program program = assignment.program;
    if (program.nodes.size() > kMostNodes || has_wide_stencil(program)) return false;
    reaches_ += reach_of(program).widest();
    if (reaches_ > minivm::kMaxMargin) return false;

    std::vector<NodeId> inputs;
    inputs.reserve(assignment.inputs.size());
    for (const Round::Source& source : assignment.inputs) inputs.push_back(node_of(source));
    const std::vector<Margin> margins = margins_of(program);
    for (std::size_t id = 0; id < program.nodes.size(); ++id) {
      const minivm::Node& node = program.nodes[id];
      if (margins[id] == Margin{}) continue;
      // In a Map they count on past the edge, and in a network they have the boundary.
      if (node.opcode == Opcode::row || node.opcode == Opcode::col) return false;
      if (node.opcode != Opcode::input) continue;
      if (!boundary_) boundary_ = assignment.boundary;
      if (boundary_->kind != assignment.boundary.kind) return false;
      inputs[node.index] = with_boundary(inputs[node.index], assignment.boundary, assignment.precision);
    }
    for (int variable = 0; variable < std::ssize(variables_); ++variable) {
      if (variables_[variable].assignment != index) continue;
      if (!make_input(variables_[variable].parameter, inputs.size(), program)) return false;
      inputs.push_back(builder_.input(-1 - variable));
    }
    made_[index] = builder_.splice(std::move(program), inputs);
    return true;
  }

  // The variables are its last parameters. Until then they were inputs below 0, lest equal numbers be merged.
  minivm::Program program(std::span<const Round::Source> results) {
    std::vector<NodeId> roots;
    for (const Round::Source& result : results) roots.push_back(node_of(result));
    minivm::Program joined = builder_.extract(roots);
    for (minivm::Node& node : joined.nodes) {
      if (node.opcode == Opcode::input && node.index < 0)
        node = {.opcode = Opcode::parameter, .index = static_cast<int>(joined.parameters.size()) - 1 - node.index};
    }
    joined.parameters.resize(joined.parameters.size() + variables_.size());
    return joined;
  }

  const std::vector<Round::Source>& fields() const { return fields_; }
  Boundary boundary() const { return boundary_.value_or(Boundary{}); }

 private:
  NodeId node_of(const Round::Source& source) {
    if (source.assignment) return made_[*source.assignment];
    const auto place = std::ranges::find(fields_, source) - fields_.begin();
    if (place == std::ssize(fields_)) fields_.push_back(source);
    return builder_.input(static_cast<int>(place));
  }

  // `wanted` is of the network's kind, but if that is fixed it may have another value.
  NodeId with_boundary(NodeId image, const Boundary& wanted, Precision precision) {
    if (wanted == boundary()) {
      return builder_.node(image).opcode == Opcode::input ? image : builder_.apply(Opcode::bounded, image);
    }
    const NodeId outside = builder_.constant(wanted.value);
    const bool is_true_outside = round_to(precision, boundary().value) > 0;
    const NodeId side = builder_.apply(Opcode::bounded, builder_.constant(is_true_outside ? 0 : 1));
    return builder_.apply(Opcode::select, side, is_true_outside ? outside : image, is_true_outside ? image : outside);
  }

  const Round& round_;
  std::span<const Round::Variable> variables_;
  minivm::Builder builder_;
  std::vector<Round::Source> fields_;  // The layers come first.
  std::vector<NodeId> made_;
  std::optional<Boundary> boundary_;  // That of the first assignment which reads a neighbour.
  int reaches_ = 0;
};

bool is_compact(const minivm::Graph& graph, Boundary::Kind boundary) {
  if (graph.nodes.size() > kMostNodes || reach_of(graph, boundary).widest() > kMostReach) return false;
  const std::vector<Margin> margins = margins_of(graph);
  for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].opcode == Opcode::stencil && margins[id].widest() > kMostComputedMargin) return false;
  }
  return true;
}

// In pieces that grow for as long as they are brief, as a run may look for an interrupt only between two.
void advance_in_pieces(Run& run, std::int64_t steps) {
  using Clock = std::chrono::steady_clock;
  constexpr std::int64_t kFirstPiece = 64;
  constexpr std::chrono::milliseconds kBrief(20);
  for (std::int64_t piece = kFirstPiece; steps > 0;) {
    check_interrupt();
    const Clock::time_point start = Clock::now();
    const std::int64_t now = steps < 2 * piece ? steps : piece;
    run.advance(now);
    steps -= now;
    if (Clock::now() - start < kBrief) piece *= 2;
  }
}

}  // namespace

std::optional<RoundNetwork> RoundNetwork::of(const Round& round, std::span<const Round::Variable> variables,
                                             const Arrays& registers, Precision precision) {
  std::vector<std::size_t> layers = carried_by(round);
  if (layers.empty()) return std::nullopt;
  std::vector<Round::Source> starts;
  std::vector<Round::Source> results;
  for (const std::size_t layer : layers) {
    starts.push_back({.reg = round.changed[layer]});
    results.push_back(round.results[layer]);
  }
  const std::vector<bool> needed = round.needed_for(results);
  RoundNetwork network;
  Joiner joiner(round, starts, variables);
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (needed[i] && !joiner.add(i)) return std::nullopt;
  }

  const auto array_of = [&](const Round::Source& source) { return source.reg ? registers[*source.reg] : source.array; };
  const Shape shape = array_of(starts.front())->shape();
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const Round::Source& result = results[layer];
    const Shape next = result.assignment ? round.assignments[*result.assignment].shape : array_of(result)->shape();
    if (array_of(starts[layer])->shape() != shape || next != shape) return std::nullopt;
  }
  Dynamics dynamics{{.shape = shape, .precision = precision, .method = Method::discrete, .step = 1, .is_exact = true},
                    joiner.program(results)};
  dynamics.stepping.boundary = joiner.boundary();
  dynamics.signals.parameters.resize(variables.size());
  std::iota(dynamics.signals.parameters.begin(), dynamics.signals.parameters.end(),
            dynamics.rates.parameters.size() - variables.size());
  for (const Round::Source& field : joiner.fields()) {
    const ArrayPtr& array = dynamics.inputs.emplace_back(array_of(field));
    if (array && array->precision() != precision) return std::nullopt;
  }
  if (dynamics.inputs.size() > kMostFields || !is_compact(dynamics.rates, joiner.boundary().kind)) return std::nullopt;
  network.dynamics_ = std::move(dynamics);
  network.layers_ = std::move(layers);
  return network;
}

RoundNetwork::Outcome RoundNetwork::run(Backend& backend, const Round& last, Arrays registers, std::int64_t rounds,
                                        std::span<const std::vector<double>> table) const {
  std::vector<Round::Source> sources;  // Of the results, if each is the same as some layer.
  for (const Round::Source& result : last.results) {
    const auto same = std::ranges::find(layers_, result, [&](std::size_t layer) { return last.results[layer]; });
    if (same != layers_.end()) sources.push_back({.reg = last.changed[*same]});
  }
  // If not, the last round is left to the Maps, which make the other images too.
  const bool layers_suffice = sources.size() == last.results.size();

  Dynamics dynamics = dynamics_;
  for (ArrayPtr& input : dynamics.inputs) input = realised(input);
  dynamics.signals.at = [=](const Instant& instant, std::span<double> values) {
    for (std::size_t i = 0; i < table.size(); ++i) values[i] = table[i][std::min(instant.step, rounds - 1)];
  };
  std::unique_ptr<Run> network = backend.start(dynamics);
  advance_in_pieces(*network, layers_suffice ? rounds : rounds - 1);
  const Arrays state = network->finish(0, true).layers;
  for (std::size_t layer = 0; layer < layers_.size(); ++layer) registers[last.changed[layers_[layer]]] = state[layer];
  const std::string_view path = network->path();
  network.reset();
  return {last.compute(backend, registers, layers_suffice ? sources : last.results), path};
}

}  // namespace cnum
