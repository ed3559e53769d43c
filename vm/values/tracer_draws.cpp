// random(), normal() and noise(). Each is a stand-in until the image's shape is known, and then a hash of each cell's
// place and of two keys.
#include <fmt/format.h>

#include "backends/base/error.h"
#include "vm/values/tracer.h"

namespace cnum {

using minivm::NodeId;
using minivm::Opcode;

NodeId Tracer::node_of(const Draw& draw) {
  draws_.emplace(static_cast<int>(inputs_.size()), draw);
  return new_input(nullptr);
}

Value Tracer::draw(Draw::Kind kind) {
  if (!key_) key_ = next_key_();
  return Pending{.node = node_of({kind, split_mix(*key_, draws_.size())}), .evolving = kind == Draw::Kind::white_noise};
}

Tracer::Detached Tracer::detach(const Pending& shapeless) const {
  Detached detached{builder_.extract(shapeless.node)};
  for (const int input : renumber_inputs(detached.program)) detached.draws.push_back(draws_.at(input));
  return detached;
}

Value Tracer::attach(const Detached& detached) {
  std::vector<NodeId> inputs(detached.draws.size());
  std::ranges::transform(detached.draws, inputs.begin(), [&](const Draw& draw) { return node_of(draw); });
  return Pending{builder_.splice(detached.program, inputs)};
}

void Tracer::draw_if_shapeless(Value& value) {
  const auto* cells = std::get_if<Pending>(&value);
  if (cells == nullptr || cells->shape || cells->evolving) return;
  minivm::Program program = builder_.extract(cells->node);
  const auto is_mark = [&](const minivm::Node& node) {
    return node.opcode == Opcode::input && !draws_.contains(node.index);
  };
  if (program.knows_place() || !program.stencils.empty() || std::ranges::any_of(program.nodes, is_mark)) return;
  resolve_draws(program, {});
  std::vector<Value> values;
  for (const auto& [opcode, operands, index] : program.nodes) {
    std::vector<Value> own(operand_count(opcode));
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = values[operands[i]];
    const bool is_parameter = opcode == Opcode::parameter;
    values.push_back(is_cell_function(opcode) ? apply(opcode, own)
                     : is_parameter ? Number{.value = program.parameters[index], .variable = program.variables[index]}
                                    : Number{0});  // The place of the only cell.
  }
  const Value& result = values[program.results.front()];
  value = Number{.value = *number_in(result), .truth = cells->truth, .variable = variable_of(result)};
}

int Tracer::channel_input(const Shape& shape) {
  if (!channel_numbers_ || channel_numbers_->shape() != shape) {
    const Unaccounted free(backend().accountant());
    Matrix numbers{shape.channels, 1, {}};
    for (Index channel = 0; channel < shape.channels; ++channel)
      numbers.entries.push_back(static_cast<double>(channel));
    const Index plane = shape.plane_cells();
    channel_numbers_ = backend().perform(
        Rearrangement{shape, precision_, {{upload(numbers), {shape.channels, plane}, {0, {1, 0}}, {0, {plane, 1}}}}});
  }
  return input_of(Image{channel_numbers_});
}

// A cell's number must be below 2^24, so the image is cut into blocks of rows, whose number is added to a key.
void Tracer::resolve_draws(minivm::Program& program, const Shape& shape, numerics::Forcing* forcing) {
  constexpr Index kBlockCells = Index{1} << 24;
  const auto is_draw = [&](const minivm::Node& node) {
    return node.opcode == Opcode::input && draws_.contains(node.index);
  };
  if (draws_.empty() || std::ranges::none_of(program.nodes, is_draw)) return;
  const auto block_rows = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(kBlockCells / shape.width)));
  const Index blocks = shape.plane_cells() <= kBlockCells ? 1 : divide_up(shape.height, std::max<Index>(block_rows, 1));
  if (block_rows == 0 || blocks * shape.channels > kBlockCells / 2) {
    throw Error(fmt::format(
        "an image of {} is too wide or has too many channels for random(), normal() or noise(); RANDOM fills any",
        to_string(shape)));
  }
  const int channel = shape.channels > 1 ? channel_input(shape) : 0;
  const std::vector<Margin> margins = margins_of(program);
  minivm::Parameters& numbers = program.parameters;
  const auto first = static_cast<minivm::ParameterId>(numbers.size());
  numbers.insert(numbers.end(),
                 {static_cast<double>(shape.width), static_cast<double>(block_rows), static_cast<double>(blocks)});

  static_cast<minivm::Graph&>(program) =
      rewritten(program, [&](minivm::GraphBuilder& b, const minivm::Node& node, NodeId id) -> std::optional<NodeId> {
        if (!is_draw(node)) return std::nullopt;
        const Draw& draw = draws_.at(node.index);
        const auto keys = static_cast<minivm::ParameterId>(numbers.size());
        std::ranges::copy(numerics::keys_from(draw.key), std::back_inserter(numbers));
        NodeId row = b.apply(Opcode::row);
        NodeId key = b.parameter(keys + 1);
        if (blocks > 1) {
          const NodeId block = b.apply(Opcode::floor, b.apply(Opcode::divide, row, b.parameter(first + 1)));
          row = b.apply(Opcode::subtract, row, b.apply(Opcode::multiply, block, b.parameter(first + 1)));
          key = b.apply(Opcode::add, key, block);
        }
        if (shape.channels > 1)
          key = b.apply(Opcode::add, key, b.apply(Opcode::multiply, b.input(channel), b.parameter(first + 2)));
        const NodeId cell =
            b.apply(Opcode::add, b.apply(Opcode::multiply, row, b.parameter(first)), b.apply(Opcode::col));
        NodeId value =
            b.apply(draw.kind == Draw::Kind::uniform ? Opcode::uniform : Opcode::normal, cell, b.parameter(keys), key);
        if (draw.kind == Draw::Kind::white_noise) {
          forcing->noises.push_back({draw.key, keys});
          numbers.push_back(0);
          value = b.apply(Opcode::multiply, b.parameter(keys + 2), value);
        }
        return margins[id] == Margin() ? value : b.apply(Opcode::bounded, value);
      });
}

}  // namespace cnum
