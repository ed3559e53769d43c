// Operators that give or take truth, which is 1 or 0.
#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {
namespace {

using minivm::Opcode;

template <Opcode kFunction>
Tensor relation(const Invocation& call) {
  return call.recipe.apply(kFunction, {call.input(0), call.input(1)});
}

Tensor negation(const Invocation& call) { return call.recipe.apply(Opcode::logical_not, {call.input()}); }

Tensor is_nan(const Invocation& call) { return call.recipe.apply(Opcode::not_equal, {call.input(), call.input()}); }

Tensor where(const Invocation& call) {
  return call.recipe.apply(Opcode::select, {call.input(0), call.input(1), call.input(2)});
}

}  // namespace

std::vector<Operator> logic_operators() {
  return {
      {"And", relation<Opcode::logical_and>, 2},
      {"Equal", relation<Opcode::equal>, 2},
      {"Greater", relation<Opcode::greater>, 2},
      {"GreaterOrEqual", relation<Opcode::greater_equal>, 2},
      {"IsNaN", is_nan},
      {"Less", relation<Opcode::less>, 2},
      {"LessOrEqual", relation<Opcode::less_equal>, 2},
      {"Not", negation},
      {"Or", relation<Opcode::logical_or>, 2},
      {"Where", where, 3},
      {"Xor", relation<Opcode::not_equal>, 2},
  };
}

}  // namespace cnum::onnx
