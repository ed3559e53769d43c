// Operators that work cell by cell. Each is spelled out in MiniVM's functions, which are fused later.
#include <fmt/format.h>

#include "backends/base/error.h"
#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {
namespace {

using minivm::Opcode;

template <Opcode kFunction>
Tensor unary(const Invocation& call) {
  return call.recipe.apply(kFunction, {call.input()});
}

template <Opcode kFunction>
Tensor arithmetic(const Invocation& call) {
  const Tensor& left = call.input(0);
  Tensor right = call.input(1);
  // Opset 6 says where the second operand lies in the first.
  if (call.setting("axis") != nullptr && call.whole("broadcast", 0) != 0 && cells_of(right.dims) != 1) {
    right = aligned(right, checked_axis(call.whole("axis"), left.rank()), left.rank());
  }
  return call.recipe.converted(call.recipe.apply(kFunction, {left, right}), left.element);
}

template <Opcode kFunction>
Tensor variadic(const Invocation& call) {
  Tensor result = call.input();
  for (std::size_t i = 1; i < call.inputs.size(); ++i) result = call.recipe.apply(kFunction, {result, call.input(i)});
  return result;
}

Tensor mean_of_inputs(const Invocation& call) {
  return call.recipe.apply(Opcode::divide,
                           {variadic<Opcode::add>(call), number(static_cast<double>(call.inputs.size()))});
}

Tensor reciprocal(const Invocation& call) { return call.recipe.apply(Opcode::divide, {number(1), call.input()}); }

Tensor ceiling(const Invocation& call) {
  return call.recipe.apply(Opcode::negate, {call.recipe.apply(Opcode::floor, {unary<Opcode::negate>(call)})});
}

// The result has the element type of x, whatever the bound's.
Tensor bounded(Recipe& recipe, Opcode min_or_max, const Tensor& x, const Tensor& bound) {
  Tensor result = recipe.apply(min_or_max, {bound, x});
  result.element = x.element;
  return result;
}

Tensor relu(const Invocation& call) { return bounded(call.recipe, Opcode::max, call.input(), number(0)); }

Tensor clip(const Invocation& call) {
  const auto limited = [&](const Tensor& x, Opcode function, std::string_view name, std::size_t position) {
    const bool is_computed = call.has(position) && !call.input(position).known;
    const Tensor* bound = is_computed ? &call.input(position) : call.setting(name, position);
    return bound != nullptr ? bounded(call.recipe, function, x, reshaped(*bound, {})) : x;
  };
  return limited(limited(call.input(), Opcode::max, "min", 1), Opcode::min, "max", 2);
}

// x where it is positive, and else factor * below.
Tensor rectified(const Invocation& call, const Tensor& below, const Tensor& factor) {
  const Tensor& x = call.input();
  return call.recipe.apply(Opcode::select, {x, x, call.recipe.apply(Opcode::multiply, {below, factor})});
}

Tensor leaky_relu(const Invocation& call) { return rectified(call, call.input(), number(call.real("alpha", 0.01F))); }

Tensor parametric_relu(const Invocation& call) {
  const Tensor& x = call.input();
  // Before opset 7, a list of slopes has one for each channel.
  const bool by_channel = call.opset < 7 && call.input(1).rank() == 1 && x.rank() > 1;
  const Tensor slope = by_channel ? aligned(call.input(1), 1, x.rank()) : call.input(1);
  if (broadcast_dims(x.dims, slope.dims) != x.dims) {
    throw Error(fmt::format("slopes of {} do not fit an input of {}", to_text(slope.dims), to_text(x.dims)));
  }
  return rectified(call, x, slope);
}

Tensor exponential_unit(const Invocation& call, double alpha) {
  return rectified(call, call.recipe.apply(Opcode::subtract, {unary<Opcode::exp>(call), number(1)}), number(alpha));
}

Tensor elu(const Invocation& call) { return exponential_unit(call, call.real("alpha", 1)); }

Tensor selu(const Invocation& call) {
  return call.recipe.apply(Opcode::multiply, {exponential_unit(call, call.real("alpha", 1.67326319F)),
                                              number(call.real("gamma", 1.05070102F))});
}

// As relu(x) + log(1 + exp(-|x|)), which does not overflow.
Tensor softplus(const Invocation& call) {
  Recipe& recipe = call.recipe;
  const Tensor small = recipe.apply(Opcode::exp, {recipe.apply(Opcode::negate, {unary<Opcode::abs>(call)})});
  return recipe.apply(Opcode::add,
                      {relu(call), recipe.apply(Opcode::log, {recipe.apply(Opcode::add, {small, number(1)})})});
}

Tensor ramp(const Invocation& call, double slope, double offset) {
  Recipe& recipe = call.recipe;
  const Tensor scaled = recipe.apply(Opcode::multiply, {call.input(), number(slope)});
  return recipe.apply(Opcode::clamp, {recipe.apply(Opcode::add, {scaled, number(offset)}), number(0), number(1)});
}

Tensor hard_sigmoid(const Invocation& call) { return ramp(call, call.real("alpha", 0.2F), call.real("beta", 0.5)); }

Tensor hard_swish(const Invocation& call) {
  return call.recipe.apply(Opcode::multiply, {call.input(), ramp(call, 1.0 / 6, 0.5)});
}

// As x * factor + offset, which a convolution before it can take in.
Tensor batch_normalization(const Invocation& call) {
  Recipe& recipe = call.recipe;
  const Tensor& x = input_of_rank(call, 2);
  const auto parameter = [&](std::size_t position) {
    const Tensor& given = call.input(position);
    const Dims each_cell(x.dims.begin() + 1, x.dims.end());
    if (given.dims != Dims{x.dims[1]} && (call.whole("spatial", 1) != 0 || given.dims != each_cell)) {
      throw Error(fmt::format("its input is {}, but its parameters are {}: one is needed for each channel",
                              to_text(x.dims), to_text(given.dims)));
    }
    return aligned(given, 1, x.rank());
  };
  const Tensor variance = recipe.apply(Opcode::add, {parameter(4), number(call.real("epsilon", 1e-5F))});
  const Tensor factor = recipe.apply(Opcode::divide, {parameter(1), recipe.apply(Opcode::sqrt, {variance})});
  const Tensor offset =
      recipe.apply(Opcode::subtract, {parameter(2), recipe.apply(Opcode::multiply, {parameter(3), factor})});
  return recipe.apply(Opcode::add, {recipe.apply(Opcode::multiply, {x, factor}), offset});
}

Tensor mish(const Invocation& call) {
  return call.recipe.apply(Opcode::multiply, {call.input(), call.recipe.apply(Opcode::tanh, {softplus(call)})});
}

Tensor softsign(const Invocation& call) {
  return call.recipe.apply(Opcode::divide,
                           {call.input(), call.recipe.apply(Opcode::add, {unary<Opcode::abs>(call), number(1)})});
}

// With fmod the remainder has the dividend's sign, and else the divisor's.
Tensor remainder_of(const Invocation& call) {
  if (call.whole("fmod", 0) == 0) return arithmetic<Opcode::modulo>(call);
  Recipe& recipe = call.recipe;
  const Tensor size =
      recipe.apply(Opcode::modulo, {unary<Opcode::abs>(call), recipe.apply(Opcode::abs, {call.input(1)})});
  return recipe.apply(Opcode::multiply, {unary<Opcode::sign>(call), size});
}

Tensor cast(const Invocation& call) {
  constexpr Index kInt32 = 6;
  constexpr Index kInt64 = 7;
  constexpr Index kBool = 9;
  constexpr Index kDouble = 11;
  const Index type = call.whole("to");
  return call.recipe.converted(call.input(), type == kInt32 || type == kInt64 ? Element::whole
                                             : type == kBool                  ? Element::truth
                                             : type == kDouble                ? Element::f64
                                                                              : Element::f32);
}

Tensor cast_like(const Invocation& call) { return call.recipe.converted(call.input(), call.input(1).element); }

}  // namespace

std::vector<Operator> cellwise_operators() {
  constexpr std::string_view kOldBroadcast = "axis broadcast";
  return {
      {"Abs", unary<Opcode::abs>},
      {"Add", arithmetic<Opcode::add>, 2, kOldBroadcast},
      // The momentum matters only in training.
      {"BatchNormalization", batch_normalization, 5, "epsilon is_test=1 momentum spatial training_mode=0"},
      // To float, int32, int64, bool, float16, double and bfloat16. Only floats of 8 bits saturate.
      {"Cast", cast, 1, "saturate to=1|6|7|9|10|11|16"},
      {"CastLike", cast_like, 2, "saturate"},
      {"Ceil", ceiling},
      {"Clip", clip, 3, "max min"},
      {"Cos", unary<Opcode::cos>},
      {"Div", arithmetic<Opcode::divide>, 2, kOldBroadcast},
      {"Elu", elu, 1, "alpha"},
      {"Exp", unary<Opcode::exp>},
      {"Floor", unary<Opcode::floor>},
      {"HardSigmoid", hard_sigmoid, 1, "alpha beta"},
      {"HardSwish", hard_swish},
      {"LeakyRelu", leaky_relu, 1, "alpha"},
      {"Log", unary<Opcode::log>},
      {"Max", variadic<Opcode::max>, kAnyNumber},
      {"Mean", mean_of_inputs, kAnyNumber},
      {"Min", variadic<Opcode::min>, kAnyNumber},
      {"Mish", mish},
      {"Mod", remainder_of, 2, "fmod"},
      {"Mul", arithmetic<Opcode::multiply>, 2, kOldBroadcast},
      {"Neg", unary<Opcode::negate>},
      {"PRelu", parametric_relu, 2},
      {"Pow", arithmetic<Opcode::power>, 2, kOldBroadcast},
      {"Reciprocal", reciprocal},
      {"Relu", relu},
      {"Selu", selu, 1, "alpha gamma"},
      {"Sigmoid", unary<Opcode::sigmoid>},
      {"Sign", unary<Opcode::sign>},
      {"Sin", unary<Opcode::sin>},
      {"Softplus", softplus},
      {"Softsign", softsign},
      {"Sqrt", unary<Opcode::sqrt>},
      {"Sub", arithmetic<Opcode::subtract>, 2, kOldBroadcast},
      {"Sum", variadic<Opcode::add>, kAnyNumber},
      {"Tanh", unary<Opcode::tanh>},
  };
}

}  // namespace cnum::onnx
