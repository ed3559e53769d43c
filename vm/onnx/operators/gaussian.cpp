// Erf and Gelu. MiniVM has no error function, so it is written as tanh(x g(|x|)), where g is smooth. That form keeps
// the relative accuracy near 0, and in Gelu's negative tail.
#include <array>
#include <numbers>

#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {
namespace {

using minivm::Opcode;

// g(x) = atanh(erf(x)) / x for x from 0 to 6, as a polynomial in u = 16 / (3 (x + 2)) - 5 / 3 with the highest power
// first. It interpolates g at the Chebyshev points of u. Past 6, erf is 1 in doubles.
constexpr std::array kErfCoefficients{
    0.004080235611384168, 0.016478924895636737, -0.04451510763813178,  -0.08447129276591231, 0.18468748370572075,
    0.16385214440347423,  -0.4011333339626024,  -0.11961965884905151,  0.5091273213837786,   -0.07181524020315125,
    -0.3551840682364103,  0.20304163836853262,  0.08807979300299115,   -0.17767319162786926, 0.12372378960236179,
    -0.02691198084852002, -0.02658951946570633, -0.042567324682832135, 0.23607338535405772,  -0.4665372037053337,
    0.5993241289221772,   -0.4575334083415934,  1.2744616542596419};

Tensor polynomial(Recipe& recipe, const Tensor& x, std::span<const double> coefficients) {
  Tensor sum = number(coefficients.front());
  for (const double coefficient : coefficients.subspan(1)) {
    sum = recipe.apply(Opcode::add, {recipe.apply(Opcode::multiply, {x, sum}), number(coefficient)});
  }
  return sum;
}

Tensor atanh_of_erf(Recipe& recipe, const Tensor& x) {
  const Tensor size = recipe.apply(Opcode::min, {recipe.apply(Opcode::abs, {x}), number(6)});
  const Tensor ratio = recipe.apply(Opcode::divide, {number(16.0 / 3), recipe.apply(Opcode::add, {size, number(2)})});
  const Tensor u = recipe.apply(Opcode::subtract, {ratio, number(5.0 / 3)});
  return recipe.apply(Opcode::multiply, {x, polynomial(recipe, u, kErfCoefficients)});
}

Tensor error_function(const Invocation& call) {
  return call.recipe.apply(Opcode::tanh, {atanh_of_erf(call.recipe, call.input())});
}

// Both forms are x (1 + tanh(y)) / 2, which is x sigmoid(2 y).
Tensor gelu(const Invocation& call) {
  Recipe& recipe = call.recipe;
  const Tensor& x = call.input();
  const auto times = [&](const Tensor& a, const Tensor& b) { return recipe.apply(Opcode::multiply, {a, b}); };
  constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Tensor y = call.word("approximate", "none") == "tanh"
                       ? times(x, polynomial(recipe, times(x, x), std::array{0.044715 * kSlope, kSlope}))
                       : atanh_of_erf(recipe, times(x, number(1 / std::numbers::sqrt2)));
  return times(x, recipe.apply(Opcode::sigmoid, {times(y, number(2))}));
}

}  // namespace

std::vector<Operator> gaussian_operators() {
  return {
      {"Erf", error_function},
      {"Gelu", gelu, 1, "approximate=none|tanh"},
  };
}

}  // namespace cnum::onnx
