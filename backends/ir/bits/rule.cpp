#include "backends/ir/bits/rule.h"

#include <algorithm>
#include <bit>

#include "backends/base/interrupts.h"
#include "backends/ir/bits/sums.h"

namespace cnum::ir::bits {
namespace {

using minivm::Node;
using minivm::NodeId;
using minivm::Opcode;

constexpr std::size_t kMostNodes = 2000;
constexpr int kFarthestTap = 64;

bool is_sum(Opcode opcode) { return opcode == Opcode::add || opcode == Opcode::subtract; }
bool is_comparison(Opcode opcode) { return opcode >= Opcode::less && opcode <= Opcode::not_equal; }
Tabulated constant_of(double number) { return {{}, {number}}; }

// Follows the graph once, for given sets of numbers in its inputs.
class Translation {
 public:
  Translation(const Step& step, const Parameters& parameters, const std::vector<NumberSet>& sets,
              std::size_t handy_wires)
      : step_(step),
        graph_(step.stages[0].graph),
        parameters_(parameters),
        handy_wires_(handy_wires),
        readers_(graph_.nodes.size()) {
    values_.resize(graph_.nodes.size());
    for (const Node& node : graph_.nodes) {
      for (int i = 0; i < operand_count(node.opcode); ++i) ++readers_[node.operands[i]];
    }
    for (const NumberSet& set : sets) {
      rule_.inputs.push_back(stored(set));
      if (std::ssize(rule_.inputs) == step.layers) rule_.state_planes = rule_.planes();
    }
  }

  const Tabulated& value(NodeId id) {
    if (!values_[id]) values_[id] = translated(graph_.nodes[id]);
    return *values_[id];
  }

  // Each result must lie within its layer's set.
  Rule finish() {
    Pass pass;
    for (int layer = 0; layer < step_.layers; ++layer) {
      write(value(graph_.results[layer]), stored(rule_.inputs[layer].set), pass);
    }
    rule_.passes.push_back(pass);
    return std::move(rule_);
  }

 private:
  Circuit& circuit() { return rule_.circuit; }
  double rounded(double number) const { return round_to(step_.precision, number); }

  Stored stored(const NumberSet& set) {
    Stored place{set, rule_.planes()};
    const int code = set.code_of(rounded(step_.boundary.value));
    for (int bit = 0; bit < set.bits(); ++bit) rule_.outside.push_back((code >> bit & 1) != 0);
    return place;
  }

  Tabulated read(const Stored& place) {
    Wires wires;
    for (int bit = 0; bit < place.set.bits(); ++bit) wires.push_back(circuit().plane(place.first_plane + bit));
    return Tabulated::decoded(wires, place.set);
  }

  void write(const Tabulated& value, const Stored& place, Pass& pass) {
    for (int plane = place.first_plane; const Wire& wire : encoded(circuit(), value, place.set)) {
      pass.emplace_back(plane++, wire);
    }
  }

  Tabulated translated(const Node& node) {
    check_interrupt();
    if (node.opcode == Opcode::parameter) {
      if (std::isnan(parameters_[node.index])) throw Unfit();
      return constant_of(rounded(parameters_[node.index]));
    }
    if (node.opcode == Opcode::input) return read(rule_.inputs[node.index]);
    if (node.opcode == Opcode::bounded) return bounded(value(node.operands[0]));
    if (node.opcode == Opcode::stencil) {
      const Taps taps = taps_of(graph_.stencils[node.index], parameters_);
      const Tabulated& operand = value(node.operands[0]);
      if (taps.size() == 1 && taps[0].weight == 1) return operand.shifted(taps[0].down, taps[0].right);
      std::optional<Tabulated> sum = stencil_of(circuit(), operand, taps);
      if (!sum) throw Unfit();
      return *sum;
    }
    if (is_sum(node.opcode)) {
      if (std::optional<Tabulated> sum = long_sum(node)) return *sum;
    }
    std::vector<Tabulated> operands(operand_count(node.opcode));
    for (int i = 0; i < operand_count(node.opcode); ++i) operands[i] = value(node.operands[i]);
    return applied(node.opcode, operands);
  }

  Tabulated bounded(const Tabulated& inner) {
    NumberSet set = inner.range();
    if (step_.boundary.kind == Boundary::Kind::fixed) set.insert(rounded(step_.boundary.value));
    const Stored place = stored(set);
    write(inner, place, rule_.passes.emplace_back());
    return read(place);
  }

  void gather(const Node& sum, double sign, std::vector<Addend>& addends) {
    for (int i = 0; i < 2; ++i) {
      const NodeId id = sum.operands[i];
      const double own = i == 1 && sum.opcode == Opcode::subtract ? -sign : sign;
      if (is_sum(graph_.nodes[id].opcode) && readers_[id] == 1 && !values_[id]) {
        gather(graph_.nodes[id], own, addends);
      } else {
        addends.push_back({value(id), {{0, 0, own}}});
      }
    }
  }

  // A tree of + and - by adders, if it is too wide for a table. It gives -0 only if every term, with its sign, is that.
  std::optional<Tabulated> long_sum(const Node& node) {
    std::vector<Addend> addends;
    gather(node, 1, addends);
    Wires wires;
    std::size_t widest = handy_wires_;
    for (const Addend& addend : addends) {
      unite(wires, addend.value.wires);
      widest = std::max(widest, addend.value.wires.size());
    }
    const auto may_be_negative_zero = [](const Addend& addend) {
      return addend.value.range().contains(-0.0 * addend.taps[0].weight);
    };
    if (wires.size() <= widest || std::ranges::all_of(addends, may_be_negative_zero)) return std::nullopt;
    return sum_of(circuit(), addends);
  }

  Tabulated applied(Opcode opcode, std::vector<Tabulated> operands) {
    const auto is_handy = [&] {
      std::size_t widest = handy_wires_;
      for (const Tabulated& operand : operands) widest = std::max(widest, operand.wires.size());
      return wires_of(operands).size() <= widest;
    };
    if (is_handy()) return composed(opcode, operands, step_.precision);
    if (opcode == Opcode::select || opcode == Opcode::logical_and || opcode == Opcode::logical_or) {
      for (int i = 0; i < (opcode == Opcode::select ? 1 : 2); ++i) {
        operands[i] = composed(Opcode::greater, std::array{operands[i], constant_of(0)}, step_.precision);
      }
    }
    for (Tabulated& operand : operands) operand = narrowed(circuit(), operand);
    if (is_handy()) return composed(opcode, operands, step_.precision);

    if (opcode == Opcode::select) return chosen(operands[0], operands[1], operands[2]);
    if (opcode == Opcode::min || opcode == Opcode::max) {
      const Tabulated wins = applied(opcode == Opcode::min ? Opcode::less : Opcode::greater, operands);
      return chosen(wins, operands[0], operands[1]);
    }
    if (is_comparison(opcode)) {
      const std::array addends{Addend{operands[0], {{0, 0, 1}}}, Addend{operands[1], {{0, 0, -1}}}};
      if (std::optional<Tabulated> difference = sum_of(circuit(), addends)) operands = {*difference, constant_of(0)};
    }
    return composed(opcode, operands, step_.precision);
  }

  Tabulated chosen(const Tabulated& condition, const Tabulated& yes, const Tabulated& no) {
    const Wire holds = digits_of(circuit(), condition, 1, [](double number) { return number > 0 ? 1 : 0; })[0];
    NumberSet set = yes.range();
    set.insert(no.range());
    Wires wires = encoded(circuit(), yes, set);
    const Wires others = encoded(circuit(), no, set);
    for (std::size_t i = 0; i < wires.size(); ++i) wires[i] = circuit().gate(kChoice, holds, wires[i], others[i]);
    return Tabulated::decoded(wires, set);
  }

  const Step& step_;
  const minivm::Graph& graph_;
  const Parameters& parameters_;
  std::size_t handy_wires_;  // For a table over more, its operands are first reduced to their own bits.
  std::vector<int> readers_;
  std::vector<std::optional<Tabulated>> values_;
  Rule rule_;
};

// A fixed boundary's value needs a code in each input that is read outside the image.
void add_boundary(const Step& step, std::vector<NumberSet>& sets) {
  if (step.boundary.kind != Boundary::Kind::fixed) return;
  const minivm::Graph& graph = step.stages[0].graph;
  const std::vector<Margin> margins = margins_of(graph);
  for (std::size_t id = 0; id < margins.size(); ++id) {
    if (graph.nodes[id].opcode != Opcode::input || margins[id].widest() == 0) continue;
    sets[graph.nodes[id].index].insert(round_to(step.precision, step.boundary.value));
  }
}

std::optional<Rule> closed_rule(const Step& step, const Parameters& parameters, std::vector<NumberSet> sets,
                                std::size_t handy_wires) {
  try {
    add_boundary(step, sets);
    while (std::ranges::all_of(sets, [](const NumberSet& set) { return set.numbers().size() <= kMostStates; })) {
      Translation translation(step, parameters, sets, handy_wires);
      bool has_grown = false;
      for (int layer = 0; layer < step.layers; ++layer) {
        has_grown |= sets[layer].insert(translation.value(step.stages[0].graph.results[layer]).range());
      }
      if (!has_grown) return translation.finish();
    }
    return std::nullopt;
  } catch (const Unfit&) {
    return std::nullopt;
  }
}

}  // namespace

bool is_plain_loop(const Step& step) {
  if (!step.is_exact || step.stages.size() != 1 || !step.setup.empty() || step.mask || step.varying > 0 ||
      step.output) {
    return false;
  }
  const Stage& stage = step.stages[0];
  if (!stage.updates.empty() || std::ssize(stage.writes) != step.layers || std::ssize(stage.reads) < step.layers) {
    return false;
  }
  for (int layer = 0; layer < step.layers; ++layer) {
    if (stage.reads[layer] != layer || stage.writes[layer] != layer) return false;
  }
  return stage.graph.nodes.size() <= kMostNodes && reach_of(stage.graph).widest() <= kFarthestTap;
}

Index float_operations(const Step& step) {
  const minivm::Graph& graph = step.stages[0].graph;
  Index operations = std::ssize(graph.nodes);
  for (const minivm::Stencil& stencil : graph.stencils) operations += std::ssize(stencil);
  return operations;
}

bool Premises::operator==(const Premises& other) const {
  const auto bits = [](double number) { return std::bit_cast<std::uint64_t>(number); };
  return sets == other.sets && std::ranges::equal(parameters, other.parameters, {}, bits, bits);
}

std::optional<Rule> rule_of(const Step& step, const Premises& premises) {
  // Small tables give the best circuits. Large ones forget less of how values depend on each other, and so can show
  // that a rule such as x + (x < 7 and ...) has a bound.
  for (const std::size_t handy_wires : {6, 10}) {
    if (std::optional<Rule> rule = closed_rule(step, premises.parameters, premises.sets, handy_wires)) return rule;
  }
  return std::nullopt;
}

}  // namespace cnum::ir::bits
