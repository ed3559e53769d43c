#include "backends/cuda/patches/program.h"

#include <algorithm>
#include <set>

#include "backends/cuda/device.h"
#include "backends/cuda/jit/text/frame.h"
#include "backends/ir/passes/flatten.h"

namespace cnum::cuda {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// More would take the compiler many seconds.
constexpr std::size_t kMostKernelNodes = 4000;

// A node is computed in the last phase that will do, so that it holds no register before. A stencil cannot wait, as
// its neighbours are only there for one phase.
void divide_into_phases(PhasedStage& stage) {
  const minivm::Graph& graph = stage.graph;
  const std::vector<int> earliest = phases_of(graph);
  const int last = std::ranges::max(earliest);
  stage.phases.resize(last + 1);
  stage.is_kept.resize(graph.nodes.size());
  const std::vector<Margin> margins = margins_of(graph);

  constexpr int kNever = -1;
  std::vector<int> phases(graph.nodes.size(), kNever);
  std::vector<int> last_reads(graph.nodes.size(), kNever);
  const auto need = [&](NodeId id, int phase) {
    phases[id] = phases[id] == kNever ? phase : std::min(phases[id], phase);
    last_reads[id] = std::max(last_reads[id], phase);
  };
  for (const NodeId result : graph.results) need(result, last);
  for (auto id = static_cast<NodeId>(graph.nodes.size()); id-- > 0;) {
    const minivm::Node& node = graph.nodes[id];
    const Contraction& contraction = stage.contractions[id];
    if (phases[id] == kNever || node.opcode == Opcode::input || node.opcode == Opcode::parameter) continue;
    const NodeId sum = contraction.kind == Contraction::Kind::stencil_plus ? contraction.absorbed : id;
    if (graph.nodes[sum].opcode == Opcode::stencil) {
      phases[id] = earliest[sum];
      const NodeId operand = graph.nodes[sum].operands[0];
      need(operand, phases[id] - 1);
      last_reads[operand] = std::max(last_reads[operand], phases[id]);
      const minivm::Stencil& taps = graph.stencils[graph.nodes[sum].index];
      Neighbours& read = stage.phases[phases[id] - 1].offered[operand];
      read.reach = enclosing(read.reach, reach_of(taps));
      for (const minivm::Weight& tap : taps) read.has_corners = read.has_corners || (tap.down != 0 && tap.right != 0);
    } else if (node.opcode == Opcode::bounded) {
      phases[id] = earliest[id] - 1;
      need(node.operands[0], phases[id]);
      if (margins[id] != Margin{}) stage.phases[phases[id]].mended.push_back(id);
    }
    for (const NodeId operand : contraction.operands) need(operand, phases[id]);
    stage.phases[phases[id]].computed.push_back(id);
    stage.is_kept[id] = last_reads[id] > phases[id];
  }
  for (Phase& phase : stage.phases) std::ranges::reverse(phase.computed);
}

PhasedStage phased(const ir::Step& step, ir::Stage flat, bool contracts) {
  PhasedStage stage{std::move(flat)};
  stage.contractions = contractions_of(stage.graph, contracts);
  stage.reach = reach_of(stage.graph, step.boundary.kind);
  divide_into_phases(stage);
  const std::vector<Margin> margins = margins_of(stage.graph);
  for (std::size_t id = 0; id < margins.size(); ++id) {
    const minivm::Node& node = stage.graph.nodes[id];
    if (node.opcode != Opcode::input || margins[id] == Margin{}) continue;
    const ir::FieldId field = stage.reads[node.index];
    if (field < step.layers || step.is_scratch(field)) stage.mended_fields.push_back(field);
  }
  return stage;
}

void count_waiting_fields(PatchProgram& program) {
  std::set<ir::FieldId> waiting;
  for (auto stage = program.stages.rbegin(); stage != program.stages.rend(); ++stage) {
    const std::size_t after = waiting.size();
    for (const ir::FieldId field : stage->writes) waiting.erase(field);
    for (const ir::FieldId field : stage->reads) {
      if (std::ranges::count(program.loaded, field) == 0) waiting.insert(field);
    }
    stage->waiting_fields = static_cast<int>(std::max(after, waiting.size()));
  }
}

}  // namespace

std::optional<PatchProgram> PatchProgram::of(const StepPtr& step) {
  std::size_t nodes = 0;
  for (const ir::Stage& stage : step->stages) nodes += stage.graph.nodes.size();
  if (nodes > kMostKernelNodes) return std::nullopt;

  PatchProgram program{step};
  for (std::size_t index = 0; index < step->stages.size(); ++index) {
    ir::Stage flat = flattened(*step, index);
    if (flat.writes.empty()) continue;
    program.stages.push_back(phased(*step, std::move(flat), may_contract(*step)));
    program.reach = program.reach + program.stages.back().reach;
  }
  if (!step->is_exact && !step->measures.empty()) {
    program.speed = phased(*step, {magnitude(*step, step->measures[ir::kSpeed])}, false);
  }
  std::set<ir::FieldId> loaded;
  std::set<ir::ParameterId> numbers;
  for (ir::FieldId layer = 0; layer < step->layers; ++layer) loaded.insert(layer);
  for (const PhasedStage* part : program.parts()) {
    program.widest_stage = enclosing(program.widest_stage, part->reach);
    loaded.insert(part->reads.begin(), part->reads.end());
    for (const minivm::Node& node : part->graph.nodes) {
      if (node.opcode == Opcode::parameter) numbers.insert(node.index);
    }
    for (const minivm::Stencil& stencil : part->graph.stencils) {
      for (const minivm::Weight& tap : stencil) numbers.insert(tap.parameter);
    }
  }
  numbers.erase(minivm::kUnitWeight);
  std::erase_if(loaded, [&](ir::FieldId field) { return step->is_scratch(field); });
  program.loaded.assign(loaded.begin(), loaded.end());
  program.numbers.assign(numbers.begin(), numbers.end());
  count_waiting_fields(program);
  if (program.argument_bytes() > kMaxArgumentBytes) return std::nullopt;
  return program;
}

std::vector<const PhasedStage*> PatchProgram::parts() const {
  std::vector<const PhasedStage*> all;
  all.reserve(stages.size() + 1);
  for (const PhasedStage& stage : stages) all.push_back(&stage);
  if (speed) all.push_back(&*speed);
  return all;
}

std::size_t PatchProgram::argument_bytes() const {
  const std::size_t bytes = sizeof(Frame) + loaded.size() * sizeof(Source) + 2 * sizeof(void*) * step->layers +
                            (1 + numbers.size()) * cell_bytes(step->precision);
  return (bytes + alignof(Frame) - 1) / alignof(Frame) * alignof(Frame);
}

}  // namespace cnum::cuda
