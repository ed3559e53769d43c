// The equations of networks: their layers, time and delays.
#include "backends/base/error.h"
#include "backends/ir/passes/sides.h"
#include "vm/values/deferred.h"
#include "vm/values/tracer.h"

namespace cnum {

using minivm::NodeId;
using minivm::Opcode;

Value Tracer::layer(const std::optional<Shape>& shape) {
  layers_.try_emplace(static_cast<int>(inputs_.size()));
  return Pending{new_input(nullptr), shape, false, true};
}

void Tracer::set_boundary_of(const Value& layer, std::size_t option, const Boundary& boundary) {
  layers_.at(input_of(layer)).given[option] = boundary;
}

Value Tracer::time() {
  if (!time_) time_ = builder_.node(new_input(nullptr)).index;
  return Pending{.node = builder_.input(*time_), .evolving = true};
}

// Only layers are kept, as they are smooth where a function of them need not be.
Value Tracer::delayed(const Value& value, double lag) {
  const auto* now = std::get_if<Pending>(&value);
  if (now == nullptr || !now->evolving) return value;
  Pending then = *now;
  then.node = builder_.substitute(now->node, [&](NodeId id) -> std::optional<NodeId> {
    if (builder_.node(id).opcode != Opcode::input) return std::nullopt;
    const int input = builder_.node(id).index;
    if (input == time_) {
      return builder_.apply(Opcode::max, builder_.apply(Opcode::subtract, id, builder_.constant(lag)),
                            builder_.constant(start_time_));
    }
    if (!layers_.contains(input) && !delays_.contains(input)) return std::nullopt;
    numerics::Delay delay = delays_.contains(input) ? delays_.at(input) : numerics::Delay{input};
    delay.lag += lag;
    for (const auto& [known, other] : delays_) {
      if (other == delay) return builder_.input(known);
    }
    delays_.emplace(static_cast<int>(inputs_.size()), delay);
    return new_input(nullptr);
  });
  return then;
}

void Tracer::judge_noise(const minivm::Graph& rates, numerics::Forcing& forcing) const {
  struct Sources {
    bool noise = false;
    bool state = false;
  };
  std::vector<Sources> sources;
  for (const minivm::Node& node : rates.nodes) {
    std::array<Sources, 3> of{};
    for (int i = 0; i < operand_count(node.opcode); ++i) of[i] = sources[node.operands[i]];
    Sources& own = sources.emplace_back(
        Sources{of[0].noise || of[1].noise || of[2].noise, of[0].state || of[1].state || of[2].state});
    if (node.opcode == Opcode::input) {
      own = {draws_.contains(node.index) && draws_.at(node.index).kind == Draw::Kind::white_noise,
             layers_.contains(node.index)};
    }
    const bool only_adds = !is_cell_function(node.opcode) || node.opcode == Opcode::add ||
                           node.opcode == Opcode::subtract || node.opcode == Opcode::negate;
    if (!own.noise || only_adds) continue;
    const Sources& scale =
        of[node.opcode == Opcode::divide || (node.opcode == Opcode::multiply && of[0].noise) ? 1 : 0];
    forcing.is_linear &= !scale.noise && (node.opcode == Opcode::multiply || node.opcode == Opcode::divide ||
                                          node.opcode == Opcode::select);
    forcing.is_additive &= !scale.state;
  }
  forcing.is_additive |= !forcing.is_linear;  // It can then only be held through each step.
}

void Tracer::resolve_time(minivm::Program& program, numerics::Forcing& forcing) const {
  enum class Kind : std::uint8_t { number, timed, image };
  if (!time_) return;
  std::vector<Kind> kinds;
  std::map<NodeId, minivm::ParameterId> parts;
  const auto offer = [&](NodeId id) {
    if (kinds[id] == Kind::timed) parts.try_emplace(id);
  };
  for (const minivm::Node& node : program.nodes) {
    const std::span operands(node.operands.data(), operand_count(node.opcode));
    // The host takes no slopes, so what a variable meets is left to the cells.
    const bool is_constant = node.opcode == Opcode::parameter && !program.variables.contains(node.index);
    Kind kind = is_constant || is_cell_function(node.opcode) ? Kind::number : Kind::image;
    for (const NodeId operand : operands) kind = std::max(kind, kinds[operand]);
    kinds.push_back(node.opcode == Opcode::input && node.index == time_ ? Kind::timed : kind);
    if (kinds.back() == Kind::image) std::ranges::for_each(operands, offer);
  }
  std::ranges::for_each(program.results, offer);

  std::vector<NodeId> roots;
  for (auto& [id, parameter] : parts) {
    roots.push_back(id);
    forcing.timed.push_back(parameter = static_cast<minivm::ParameterId>(program.parameters.size()));
    program.parameters.push_back(0);
  }
  forcing.of_time = {part_of(program, roots), program.parameters};
  renumber_inputs(forcing.of_time);
  static_cast<minivm::Graph&>(program) =
      rewritten(program, [&](minivm::GraphBuilder& builder, const minivm::Node&, NodeId id) {
        return parts.contains(id) ? std::optional(builder.parameter(parts.at(id))) : std::nullopt;
      });
}

Tracer::Equations Tracer::equations(std::span<const Value> rates, std::span<const Value> layers, const Shape& shape) {
  std::vector<NodeId> roots;
  for (const Value& rate : rates) roots.push_back(pending(rate).node);
  Equations equations{builder_.extract(roots)};
  minivm::Program& program = equations.program;
  numerics::Timing timing{{.start = start_time_}};
  if (!draws_.empty()) judge_noise(program, timing.forcing);
  resolve_time(program, timing.forcing);
  resolve_draws(program, shape, &timing.forcing);

  ir::Walls walls{shape, {}, boundary_.sides()};
  std::vector<Sides> all{walls.usual};
  std::vector<int> leading;
  for (const Value& state : layers) {
    const BoundaryOptions& own = layers_.at(leading.emplace_back(input_of(state)));
    const Sides sides = (own.given[BoundaryOptions::kAllSides] ? own : own.over(boundary_)).sides();
    if (sides != walls.usual) all.push_back(walls.inputs[leading.back()] = sides);
  }
  for (const auto& [input, delay] : delays_) {
    if (std::ranges::count(program.nodes, minivm::Node{.opcode = Opcode::input, .index = input}) == 0) continue;
    timing.delays.push_back({static_cast<int>(std::ranges::find(leading, delay.layer) - leading.begin()), delay.lag});
    leading.push_back(input);
    if (walls.inputs.contains(delay.layer)) walls.inputs[input] = walls.inputs.at(delay.layer);
  }
  const bool is_mixed = all.size() > 1 || !walls.usual.are_alike();
  equations.boundary = walls.base = is_mixed ? ir::base_of(all) : walls.usual.of.front();
  if (is_mixed) static_cast<minivm::Graph&>(program) = ir::with_sides(program, walls, program.parameters);

  equations.inputs = gather_inputs(program, std::move(leading));
  for (ArrayPtr& input : equations.inputs) input = realised(broadcast(input, shape));
  check_coordinates(program, shape);
  if (!timing.delays.empty() || !timing.forcing.parameters().empty())
    equations.timing = std::make_shared<const numerics::Timing>(std::move(timing));
  return equations;
}

std::optional<minivm::Program> Tracer::function_of(const Value& result, const Value& layer) {
  minivm::Program program = builder_.extract(pending(result).node);
  if (renumber_inputs(program, {input_of(layer)}).size() > 1 || program.knows_place()) return std::nullopt;
  return program;
}

}  // namespace cnum
