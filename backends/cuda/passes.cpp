#include "backends/cuda/passes.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "backends/cuda/contraction.h"

namespace cnum::cuda {
namespace {

using minivm::Node;
using minivm::NodeId;
using minivm::Opcode;
using Kind = Instruction::Kind;

constexpr int kNone = -1;

bool is_free(Opcode opcode) { return opcode == Opcode::parameter || opcode == Opcode::row || opcode == Opcode::col; }

struct Facts {
  NodeId source = 0;         // The node itself, or what `bounded` stands around.
  int slots_needed = 1;      // To compute it, were nothing shared.
  bool kept = false;         // In device memory, by a pass of its own.
  NodeId needed_in = kNone;  // The root of a pass that reads it.
  Margin margin;
  int pass = kNone;  // If it is kept.
  // While a pass is written:
  int written_in = kNone;
  int slot = 0;
  int readers = 0;
};

class PassWriter {
 public:
  PassWriter(const minivm::Graph& graph, bool contracts)
      : graph_(graph), contractions_(contractions_of(graph, contracts)), facts_(graph.nodes.size()) {
    for (NodeId id = 0; id < count(); ++id) look_back(id);
    for (const NodeId result : graph.results) demand(result, count(), {}, false);
    for (NodeId id = count(); id-- > 0;) demand_operands(id);
  }

  std::vector<Pass> passes(Ending ending) {
    for (NodeId id = 0; id < count(); ++id) {
      if (!facts_[id].kept) continue;
      facts_[id].pass = static_cast<int>(passes_.size());
      write_pass(id, {&id, 1}, Ending::store);
      passes_.back().margin = facts_[id].margin;
    }
    write_pass(count(), graph_.results, ending);
    return std::move(passes_);
  }

 private:
  // Computes a node, or else ends it as the pass's result of that number.
  struct Action {
    NodeId node;
    int result = kNone;
  };

  // Also the root that names the last pass.
  NodeId count() const { return static_cast<NodeId>(graph_.nodes.size()); }

  void look_back(NodeId id) {
    const Node& node = graph_.nodes[id];
    facts_[id].source = node.opcode == Opcode::bounded ? facts_[node.operands[0]].source : id;
    if (!is_cell_function(node.opcode)) return;
    int held = 0;
    for (const NodeId operand : hungriest_first(id)) {
      facts_[id].slots_needed = std::max(facts_[id].slots_needed, held++ + facts_[operand].slots_needed);
    }
  }

  // In this order the fewest values wait (Sethi and Ullman).
  std::vector<NodeId> hungriest_first(NodeId reader) const {
    std::vector<NodeId> operands = contractions_[reader].operands;
    std::ranges::sort(operands, {}, [&](NodeId id) { return std::pair(-facts_[id].slots_needed, id); });
    return operands;
  }

  // A value that two passes need is kept too, so that no node is computed twice.
  void demand(NodeId id, NodeId root, const Margin& margin, bool by_neighbours) {
    const bool bounded = graph_.nodes[id].opcode == Opcode::bounded;
    Facts& facts = facts_[facts_[id].source];
    const Opcode opcode = graph_.nodes[facts_[id].source].opcode;
    if (opcode == Opcode::input) return;
    const bool shared = facts.needed_in != kNone && facts.needed_in != root && !is_free(opcode);
    facts.kept = facts.kept || bounded || by_neighbours || shared;
    facts.needed_in = root;
    if (!bounded) facts.margin = enclosing(facts.margin, margin);
  }

  void demand_operands(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (node.opcode == Opcode::bounded) return;
    const Facts& facts = facts_[id];
    const bool stencil = node.opcode == Opcode::stencil;
    const Margin margin = stencil ? facts.margin + reach_of(graph_.stencils[node.index]) : facts.margin;
    for (int i = 0; i < operand_count(node.opcode); ++i) {
      demand(node.operands[i], facts.kept ? id : facts.needed_in, margin, stencil);
    }
  }

  bool is_loaded(NodeId id) const {
    const Opcode opcode = graph_.nodes[id].opcode;
    return opcode == Opcode::input || opcode == Opcode::bounded || (facts_[id].kept && id != root_ && !is_free(opcode));
  }

  bool reads_slots(NodeId id) const { return is_cell_function(graph_.nodes[id].opcode) && !is_loaded(id); }

  // Depth first, without recursion, as a program may be a million nodes deep.
  std::vector<Action> schedule(std::span<const NodeId> results) {
    std::vector<Action> actions;
    std::vector<std::pair<NodeId, bool>> waiting;  // With whether its operands are done.
    for (std::size_t result = 0; result < results.size(); ++result) {
      waiting.emplace_back(results[result], false);
      ++facts_[results[result]].readers;
      while (!waiting.empty()) {
        const auto [id, ready] = waiting.back();
        waiting.pop_back();
        if (facts_[id].written_in == root_) continue;
        if (ready || !reads_slots(id)) {
          facts_[id].written_in = root_;
          actions.push_back({id});
          continue;
        }
        waiting.emplace_back(id, true);
        const std::vector<NodeId> operands = hungriest_first(id);
        for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand) {
          waiting.emplace_back(*operand, false);
          ++facts_[*operand].readers;
        }
      }
      actions.push_back({results[result], static_cast<int>(result)});
    }
    return actions;
  }

  void write_pass(NodeId root, std::span<const NodeId> results, Ending ending) {
    root_ = root;
    free_slots_.clear();
    known_planes_.clear();
    Pass& pass = passes_.emplace_back();
    for (const auto [id, result] : schedule(results)) {
      if (result == kNone) {
        pass.code.push_back(instruction_for(id));
        pass.code.back().slot = facts_[id].slot = take_slot();
      } else if (ending == Ending::fold) {
        pass.code.push_back({.kind = Kind::fold, .slot = read_slot(id)});
      } else {
        const Access target = root == count() ? Access{Access::Kind::result, result} : access_to(id);
        pass.code.push_back({.kind = Kind::store, .slot = read_slot(id), .operands = {plane_for(target)}});
      }
    }
  }

  Instruction instruction_for(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (is_loaded(id)) return gather(id, {minivm::Weight{}});
    if (node.opcode == Opcode::stencil) return gather(node.operands[0], graph_.stencils[node.index]);
    if (node.opcode == Opcode::parameter) return {.kind = Kind::constant, .operands = {node.index}};
    if (is_free(node.opcode)) return {.kind = node.opcode == Opcode::row ? Kind::row : Kind::col};
    const auto& [contracted, absorbed, operands] = contractions_[id];
    if (contracted == Contraction::Kind::stencil_plus) {
      Instruction sum = instruction_for(absorbed);
      sum.start = read_slot(operands[0]);
      return sum;
    }
    constexpr std::array kKinds{Kind::function, Kind::product_plus, Kind::product_minus, Kind::minus_product};
    Instruction instruction{.kind = kKinds[static_cast<std::size_t>(contracted)], .opcode = node.opcode};
    for (std::size_t i = 0; i < operands.size(); ++i) instruction.operands[i] = read_slot(operands[i]);
    return instruction;
  }

  Instruction gather(NodeId id, const minivm::Stencil& taps) {
    // Of the two zeros, only this one leaves both unchanged when it is added.
    const double start = is_plain_neighbour(taps) ? -0.0 : 0.0;
    Pass& pass = passes_.back();
    const int plane = plane_for(access_to(id));
    pass.planes[plane].reach = enclosing(pass.planes[plane].reach, reach_of(taps));
    const auto first = static_cast<int>(pass.weights.size());
    pass.weights.insert(pass.weights.end(), taps.begin(), taps.end());
    return {.kind = Kind::gather, .operands = {plane, first, static_cast<int>(pass.weights.size())}, .value = start};
  }

  Access access_to(NodeId id) const {
    const NodeId source = facts_[id].source;
    const Node& node = graph_.nodes[source];
    if (node.opcode == Opcode::input) return {Access::Kind::input, node.index, true};
    return {Access::Kind::pass, facts_[source].pass, source != id};
  }

  int plane_for(const Access& access) {
    std::vector<Access>& planes = passes_.back().planes;
    const auto [known, is_new] =
        known_planes_.try_emplace({access.kind, access.index, access.bounded}, static_cast<int>(planes.size()));
    if (is_new) planes.push_back(access);
    return known->second;
  }

  int read_slot(NodeId id) {
    if (--facts_[id].readers == 0) free_slots_.push_back(facts_[id].slot);
    return facts_[id].slot;
  }

  int take_slot() {
    if (free_slots_.empty()) return passes_.back().slots++;
    const int slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  const minivm::Graph& graph_;
  std::vector<Contraction> contractions_;
  std::vector<Facts> facts_;
  std::vector<Pass> passes_;
  NodeId root_ = 0;
  std::vector<int> free_slots_;
  std::map<std::tuple<Access::Kind, int, bool>, int> known_planes_;
};

}  // namespace

std::vector<Pass> passes_of(const minivm::Graph& graph, Ending ending, bool contracts) {
  return PassWriter(graph, contracts).passes(ending);
}

}  // namespace cnum::cuda
