#include "vm/gradients/backward.h"

namespace cnum::gradients {

void Backward::add(Variable variable, double slope) {
  if (follows(variable)) slopes_[variable - first_] = slope_of(variable).value_or(0) + slope;
}

void Backward::add(Adjoint& adjoint, const ArrayPtr& more) const {
  add(adjoint, Map{more->shape(), more->precision(), minivm::unary(minivm::Opcode::input), {more}});
}

void Backward::add(Adjoint& adjoint, Map more) const {
  using minivm::Opcode;
  more.may_flush = true;  // Adjoints often fade away.
  minivm::Program& program = more.program;
  const auto is_copy = [&] { return program.nodes.size() == 1 && program.nodes[0].opcode == Opcode::input; };
  const auto cells = [&] {
    const ArrayPtr copied = is_copy() ? more.inputs[program.nodes[0].index] : nullptr;
    return copied && copied->shape() == more.shape && copied->precision() == more.precision ? copied
                                                                                            : backend_.map(more);
  };
  if (more.shape.channels != adjoint.shape.channels) {
    const Lines channels{cells(), 1, more.shape.channels, more.shape.plane_cells()};
    return add(adjoint, backend_.perform(LineReduction{adjoint.shape, adjoint.precision, channels}));
  }
  more.shape = adjoint.shape;
  if (more.precision != adjoint.precision) return add(adjoint, converted(backend_, cells(), adjoint.precision));
  if (adjoint.sum) {
    const auto sum = static_cast<minivm::NodeId>(program.nodes.size());
    program.nodes.push_back({.opcode = Opcode::input, .index = static_cast<int>(more.inputs.size())});
    program.nodes.push_back({Opcode::add, {sum, program.results.front()}});
    program.results = {sum + 1};
    more.inputs.push_back(adjoint.sum);
  }
  adjoint.sum = cells();
}

Map cellwise(Arrays inputs, const std::function<terms::Term(std::span<const terms::Term>)>& formula) {
  minivm::Builder builder;
  const terms::Writer writer{builder, [&](double number) { return builder.constant(number); }};
  std::vector<terms::Term> operands;
  operands.reserve(inputs.size());
  for (int input = 0; input < std::ssize(inputs); ++input) operands.emplace_back(writer, builder.input(input));
  Map map{inputs.front()->shape(), inputs.front()->precision(), builder.extract(formula(operands).node(writer))};
  map.inputs = std::move(inputs);
  return map;
}

Map constant_map(const Shape& shape, Precision precision, double value) {
  return {shape, precision, {{{{minivm::Opcode::parameter}}, {}, {0}}, {value}}};
}

ArrayPtr uploaded(Backend& backend, const Shape& shape, Precision precision, std::span<const double> cells) {
  const std::shared_ptr<Array> array = backend.allocate(shape, precision);
  write_cells(*array, cells);
  return array;
}

}  // namespace cnum::gradients
