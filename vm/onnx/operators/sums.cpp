// Operators that sum along axes: reductions, normalisations and matrix products.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backends/base/error.h"
#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {
namespace {

using minivm::Opcode;

enum class Summary : std::uint8_t { sum, mean, min, max };

// The axes stay, with a side of 1. Neighbouring ones take one task.
Tensor summarised(Recipe& recipe, Tensor tensor, const Dims& axes, Summary summary) {
  const Reduction reduction = summary == Summary::min   ? Reduction::min
                              : summary == Summary::max ? Reduction::max
                                                        : Reduction::sum;
  const auto is_named = [&](Index axis) { return std::ranges::count(axes, axis) > 0; };
  for (Index last = tensor.rank() - 1; last >= 0; --last) {
    if (!is_named(last)) continue;
    Dims dims = tensor.dims;
    Lines lines{.inner = cells_after(dims, last)};
    for (; is_named(last); --last) lines.length *= std::exchange(dims[last], 1);
    lines.outer = cells_before(dims, last + 1);
    if (lines.length == 1) continue;
    const double divisor = summary == Summary::mean ? static_cast<double>(lines.length) : 1;
    tensor = recipe.add({dims, {tensor}, LineReduction{.lines = lines, .reduction = reduction, .divisor = divisor}});
  }
  return tensor;
}

Dims axes_from(Index first, Index rank) {
  Dims axes = first_axes(rank);
  axes.erase(axes.begin(), axes.begin() + first);
  return axes;
}

template <Summary kSummary>
Tensor reduce(const Invocation& call) {
  const Tensor& input = call.input();
  Dims axes = checked_axes(call.optional_wholes("axes", 1).value_or(Dims()), input.rank());
  if (axes.empty() && call.whole("noop_with_empty_axes", 0) == 0) axes = first_axes(input.rank());
  Tensor result = call.recipe.converted(summarised(call.recipe, input, axes, kSummary), input.element);
  if (call.whole("keepdims", 1) != 0) return result;
  Dims dims;
  for (Index axis = 0; axis < input.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) dims.push_back(input.dims[axis]);
  }
  return reshaped(result, dims);
}

template <Summary kSummary>
Tensor global_pool(const Invocation& call) {
  const Tensor& input = input_of_rank(call, 3);
  return summarised(call.recipe, input, axes_from(2, input.rank()), kSummary);
}

template <bool kLogarithm>
Tensor softmax(const Invocation& call) {
  Recipe& recipe = call.recipe;
  const Tensor& x = call.input();
  // Before opset 13 it spans all axes from that one on.
  const Index axis = checked_axis(call.whole("axis", call.opset < 13 ? 1 : -1), x.rank());
  const Dims axes = call.opset < 13 ? axes_from(axis, x.rank()) : Dims{axis};
  const Tensor lowered = recipe.apply(Opcode::subtract, {x, summarised(recipe, x, axes, Summary::max)});
  const Tensor powers = recipe.apply(Opcode::exp, {lowered});
  const Tensor total = summarised(recipe, powers, axes, Summary::sum);
  if (kLogarithm) return recipe.apply(Opcode::subtract, {lowered, recipe.apply(Opcode::log, {total})});
  return recipe.apply(Opcode::divide, {powers, total});
}

Tensor instance_normalization(const Invocation& call) {
  Recipe& recipe = call.recipe;
  const Tensor& x = input_of_rank(call, 3);
  const auto parameter = [&](std::size_t at) { return aligned(reshaped(call.input(at), {x.dims[1]}), 1, x.rank()); };
  const auto mean = [&](const Tensor& of) { return summarised(recipe, of, axes_from(2, x.rank()), Summary::mean); };
  const Tensor centred = recipe.apply(Opcode::subtract, {x, mean(x)});
  const Tensor variance = recipe.apply(
      Opcode::add, {mean(recipe.apply(Opcode::multiply, {centred, centred})), number(call.real("epsilon", 1e-5F))});
  const Tensor factor = recipe.apply(Opcode::divide, {parameter(1), recipe.apply(Opcode::sqrt, {variance})});
  return recipe.apply(Opcode::add, {recipe.apply(Opcode::multiply, {centred, factor}), parameter(2)});
}

Tensor scaled(Recipe& recipe, const Tensor& tensor, double factor) {
  return factor == 1 ? tensor : recipe.apply(Opcode::multiply, {tensor, number(factor)});
}

[[noreturn]] void throw_unequal_depths(const Invocation& call, Index left, Index right) {
  throw Error(fmt::format("{} and {} cannot be multiplied: {} values meet {}", to_text(call.input(0).dims),
                          to_text(call.input(1).dims), left, right));
}

Tensor general_product(const Invocation& call) {
  Recipe& recipe = call.recipe;
  const Tensor& a = input_of_rank(call, 2, 2);
  const Tensor& b = call.input(1);
  if (b.rank() != 2) throw Error(fmt::format("its second input is {}, but must be a matrix", to_text(b.dims)));
  const std::size_t row_axis = call.whole("transA", 0) != 0 ? 1 : 0;
  const std::size_t col_axis = call.whole("transB", 0) != 0 ? 0 : 1;
  const Index depth = a.dims[1 - row_axis];
  if (depth != b.dims[1 - col_axis]) throw_unequal_depths(call, depth, b.dims[1 - col_axis]);
  const auto factor = [](const Tensor& matrix, std::size_t axis) {
    const Dims strides = strides_of(matrix.dims);
    return Product::Factor{.stride = strides[axis], .depth_stride = strides[1 - axis]};
  };
  const Dims dims{a.dims[row_axis], b.dims[col_axis]};
  const Product product{
      .rows = dims[0], .cols = dims[1], .depth = depth, .left = factor(a, row_axis), .right = factor(b, col_axis)};
  Tensor result = scaled(recipe, recipe.add({dims, {a, b}, product}), call.real("alpha", 1));
  if (!call.has(2)) return result;
  if (broadcast_dims(dims, call.input(2).dims) != dims) {
    throw Error(fmt::format("a bias of {} does not fit a product of {}", to_text(call.input(2).dims), to_text(dims)));
  }
  return recipe.apply(Opcode::add, {result, scaled(recipe, call.input(2), call.real("beta", 1))});
}

// As NumPy's matmul.
Tensor matrix_product(const Invocation& call) {
  Tensor a = input_of_rank(call, 1);
  Tensor b = call.input(1);
  if (b.rank() == 0) throw Error("its second input is a scalar, but must have an axis");
  if (a.rank() == 1) a = reshaped(a, {1, a.dims[0]});
  if (b.rank() == 1) b = reshaped(b, {b.dims[0], 1});
  Product product{.rows = a.dims[a.rank() - 2], .cols = b.dims.back(), .depth = a.dims.back()};
  if (product.depth != b.dims[b.rank() - 2]) throw_unequal_depths(call, product.depth, b.dims[b.rank() - 2]);
  Dims dims = broadcast_dims({a.dims.begin(), a.dims.end() - 2}, {b.dims.begin(), b.dims.end() - 2});
  product.batch = cells_of(dims);
  // A Product has one axis for the batch, so a factor that repeats along only some of them is written out.
  const auto batch_stride = [&](Tensor& factor) -> Index {
    if (cells_before(factor.dims, factor.rank() - 2) == 1) return 0;
    Dims whole = dims;
    whole.insert(whole.end(), factor.dims.end() - 2, factor.dims.end());
    factor = call.recipe.expanded(factor, whole);
    return cells_after(whole, factor.rank() - 3);
  };
  product.left = {.batch_stride = batch_stride(a), .stride = product.depth};
  product.right = {.batch_stride = batch_stride(b), .stride = 1, .depth_stride = product.cols};
  if (call.input(0).rank() > 1) dims.push_back(product.rows);
  if (call.input(1).rank() > 1) dims.push_back(product.cols);
  if (product.right.batch_stride == 0) product.rows *= std::exchange(product.batch, 1);
  return call.recipe.add({dims, {a, b}, product});
}

}  // namespace

std::vector<Operator> sum_operators() {
  return {
      {"Gemm", general_product, 3, "alpha beta broadcast transA transB"},
      {"GlobalAveragePool", global_pool<Summary::mean>},
      {"GlobalMaxPool", global_pool<Summary::max>},
      {"InstanceNormalization", instance_normalization, 3, "epsilon"},
      {"LogSoftmax", softmax<true>, 1, "axis"},
      {"MatMul", matrix_product, 2},
      {"ReduceMax", reduce<Summary::max>, 1, "axes keepdims"},
      {"ReduceMean", reduce<Summary::mean>, 1, "axes keepdims"},
      {"ReduceMin", reduce<Summary::min>, 1, "axes keepdims"},
      {"ReduceSum", reduce<Summary::sum>, 2, "axes keepdims noop_with_empty_axes"},
      {"Softmax", softmax<false>, 1, "axis"},
  };
}

}  // namespace cnum::onnx
