#include "vm/runtime/round_network.h"

#include <algorithm>
#include <chrono>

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

// Has the graph read that input in the parameter's place. False if an image cannot stand for it.
bool make_input(minivm::ParameterId parameter, std::size_t input, std::span<const Margin> margins,
                minivm::Graph& graph) {
  for (const minivm::Stencil& stencil : graph.stencils) {
    if (std::ranges::count(stencil, parameter, &minivm::Weight::parameter) > 0) return false;
  }
  const auto node = std::ranges::find(graph.nodes, minivm::Node{.opcode = Opcode::parameter, .index = parameter});
  // A power may round otherwise when its exponent is a number.
  const auto raises_to_it = [&](const minivm::Node& other) {
    return other.opcode == Opcode::power && other.operands[1] == node - graph.nodes.begin();
  };
  if (std::ranges::any_of(graph.nodes, raises_to_it)) return false;
  *node = {.opcode = Opcode::input, .index = static_cast<std::int32_t>(input)};
  return margins[node - graph.nodes.begin()] == Margin{};
}

// Joins the assignments in one program.
class Joiner {
 public:
  // The layers of `drifts` follow the others.
  Joiner(const Round& round, std::vector<Round::Source> layers, std::span<const Round::Drift> drifts)
      : round_(round),
        drifts_(drifts),
        first_count_(layers.size()),
        fields_(std::move(layers)),
        made_(round.assignments.size()) {
    fields_.resize(first_count_ + drifts.size());
  }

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
    for (std::size_t drift = 0; drift < drifts_.size(); ++drift) {
      if (drifts_[drift].assignment != index) continue;
      if (!make_input(drifts_[drift].parameter, inputs.size(), margins, program)) return false;
      inputs.push_back(count_of(drift));
    }
    made_[index] = builder_.splice(std::move(program), inputs);
    return true;
  }

  minivm::Program program(std::span<const Round::Source> results) {
    std::vector<NodeId> roots;
    for (const Round::Source& result : results) roots.push_back(node_of(result));
    for (std::size_t drift = 0; drift < drifts_.size(); ++drift) {
      roots.push_back(builder_.apply(Opcode::add, count_of(drift), builder_.constant(drifts_[drift].step)));
    }
    return builder_.extract(roots);
  }

  const std::vector<Round::Source>& fields() const { return fields_; }
  Boundary boundary() const { return boundary_.value_or(Boundary{}); }

 private:
  NodeId count_of(std::size_t drift) { return builder_.input(static_cast<int>(first_count_ + drift)); }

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
  std::span<const Round::Drift> drifts_;
  std::size_t first_count_;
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

std::optional<RoundNetwork> RoundNetwork::of(const Round& round, std::span<const Round::Drift> drifts,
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
  std::vector<Round::Drift> counted;
  for (const Round::Drift& drift : drifts) {
    if (!needed[drift.assignment]) continue;
    counted.push_back(drift);
    network.counts_.push_back(round.assignments[drift.assignment].program.parameters[drift.parameter]);
  }
  Joiner joiner(round, starts, counted);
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
  for (const Round::Source& field : joiner.fields()) {
    const ArrayPtr& array = dynamics.inputs.emplace_back(array_of(field));
    if (array && array->precision() != precision) return std::nullopt;
  }
  if (dynamics.inputs.size() > kMostFields || !is_compact(dynamics.rates, joiner.boundary().kind)) return std::nullopt;
  network.dynamics_ = std::move(dynamics);
  network.layers_ = std::move(layers);
  return network;
}

RoundNetwork::Outcome RoundNetwork::run(Backend& backend, const Round& last, Arrays registers,
                                        std::int64_t rounds) const {
  std::vector<Round::Source> sources;  // Of the results, if each is the same as some layer.
  for (const Round::Source& result : last.results) {
    const auto same = std::ranges::find(layers_, result, [&](std::size_t layer) { return last.results[layer]; });
    if (same != layers_.end()) sources.push_back({.reg = last.changed[*same]});
  }
  // If not, the last round is left to the Maps, which make the other images too.
  const bool layers_suffice = sources.size() == last.results.size();

  Dynamics dynamics = dynamics_;
  for (ArrayPtr& input : dynamics.inputs) input = realised(input);
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    const minivm::Program start{{{{Opcode::parameter}}, {}, {0}}, {counts_[i]}};
    dynamics.inputs[layers_.size() + i] = backend.map({dynamics.stepping.shape, dynamics.stepping.precision, start});
  }
  std::unique_ptr<Run> network = backend.start(dynamics);
  advance_in_pieces(*network, layers_suffice ? rounds : rounds - 1);
  const Arrays state = network->finish(0, true).layers;
  for (std::size_t layer = 0; layer < layers_.size(); ++layer) registers[last.changed[layers_[layer]]] = state[layer];
  const std::string_view path = network->path();
  network.reset();
  return {last.compute(backend, registers, layers_suffice ? sources : last.results), path};
}

}  // namespace cnum
