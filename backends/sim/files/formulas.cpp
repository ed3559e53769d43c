#include "backends/sim/files/formulas.h"

#include <fmt/format.h>

#include <algorithm>

#include "grammar/parse.h"

namespace cnum::sim {
namespace {

using minivm::NodeId;
using minivm::Opcode;
using syntax::Term;

NodeId add_function(minivm::Builder& builder, const Term& term, std::span<const NodeId> operands) {
  const std::string name = syntax::lower_case(term.text);
  if (name == "ceil" && term.count == 1)
    return builder.apply(Opcode::negate, builder.apply(Opcode::floor, builder.apply(Opcode::negate, operands[0])));
  const minivm::CellFunction* function = minivm::cell_function_spelt(name, term.count);
  if (function == nullptr || function->opcode == Opcode::uniform || function->opcode == Opcode::normal) {
    throw syntax::Fault(term.position, fmt::format("a formula has no function {} of {} operand{}", term.text,
                                                   term.count, term.count == 1 ? "" : "s"));
  }
  std::array<NodeId, 3> padded{};
  std::ranges::copy(operands, padded.begin());
  return builder.apply(function->opcode, padded[0], padded[1], padded[2]);
}

}  // namespace

NodeId add_formula(minivm::Builder& builder, std::string_view text,
                   const std::function<NodeId(const std::string&)>& named) {
  const syntax::Block script = syntax::parse_expression(text, "");
  std::vector<NodeId> stack;
  for (const Term& term : script.statements.front().expression) {
    NodeId node = 0;
    if (term.kind == Term::Kind::number) {
      node = builder.constant(term.number);
    } else if (term.kind == Term::Kind::name) {
      node = named(term.text);
    } else if (term.kind == Term::Kind::operation || term.kind == Term::Kind::call) {
      node = add_function(builder, term, std::span(stack).last(term.count));
    } else {
      throw syntax::Fault(term.position, "a formula has only numbers, names, operators and functions");
    }
    stack.resize(stack.size() - term.count);
    stack.push_back(node);
  }
  return stack.back();
}

}  // namespace cnum::sim
