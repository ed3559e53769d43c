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

Tensor squared(Recipe& recipe, const Tensor& x) { return recipe.apply(Opcode::multiply, {x, x}); }

// What a Reduce operator makes of those axes, which stay.
using Reducer = Tensor (*)(Recipe&, const Tensor&, const Dims&);

template <Summary kSummary>
Tensor plain_summary(Recipe& recipe, const Tensor& x, const Dims& axes) {
  return summarised(recipe, x, axes, kSummary);
}

Tensor sum_of_sizes(Recipe& recipe, const Tensor& x, const Dims& axes) {
  return summarised(recipe, recipe.apply(Opcode::abs, {x}), axes, Summary::sum);
}

Tensor sum_of_squares(Recipe& recipe, const Tensor& x, const Dims& axes) {
  return summarised(recipe, squared(recipe, x), axes, Summary::sum);
}

Tensor euclidean_length(Recipe& recipe, const Tensor& x, const Dims& axes) {
  return recipe.apply(Opcode::sqrt, {sum_of_squares(recipe, x, axes)});
}

Tensor as_keepdims_says(const Invocation& call, const Tensor& result, const Dims& axes) {
  if (call.whole("keepdims", 1) != 0) return result;
  Dims dims;
  for (Index axis = 0; axis < result.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) dims.push_back(result.dims[axis]);
  }
  return reshaped(result, dims);
}

template <Reducer kReducer>
Tensor reduce(const Invocation& call) {
  const Tensor& input = call.input();
  Dims axes = checked_axes(call.optional_wholes("axes", 1).value_or(Dims()), input.rank());
  if (axes.empty() && call.whole("noop_with_empty_axes", 0) == 0) axes = first_axes(input.rank());
  return as_keepdims_says(call, call.recipe.converted(kReducer(call.recipe, input, axes), input.element), axes);
}

// A NaN counts as the extreme, as in NumPy and PyTorch.
template <Summary kExtreme>
Tensor place_of_extreme(const Invocation& call) {
  Recipe& recipe = call.recipe;
  const Tensor& x = call.input();
  const Index axis = checked_axis(call.whole("axis", 0), x.rank());
  const Index side = x.dims[axis];
  recipe.spend(side);
  const Dims all = first_axes(side);
  const Tensor places = aligned(constant({side}, {all.begin(), all.end()}, Element::whole), axis, x.rank());
  const Tensor hits =
      recipe.apply(Opcode::logical_or, {recipe.apply(Opcode::equal, {x, summarised(recipe, x, {axis}, kExtreme)}),
                                        recipe.apply(Opcode::not_equal, {x, x})});
  const bool takes_last = call.whole("select_last_index", 0) != 0;
  const Tensor marked =
      recipe.apply(Opcode::select, {hits, places, number(takes_last ? 0 : static_cast<double>(side))});
  return as_keepdims_says(call, summarised(recipe, marked, {axis}, takes_last ? Summary::max : Summary::min), {axis});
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

Tensor centred_along(Recipe& recipe, const Tensor& x, const Dims& axes) {
  return recipe.apply(Opcode::subtract, {x, summarised(recipe, x, axes, Summary::mean)});
}

Tensor root_mean_square(const Invocation& call, const Tensor& x, const Dims& axes) {
  Recipe& recipe = call.recipe;
  const Tensor mean = summarised(recipe, squared(recipe, x), axes, Summary::mean);
  return recipe.apply(Opcode::sqrt, {recipe.apply(Opcode::add, {mean, number(call.real("epsilon", 1e-5F))})});
}

// The scale and the bias have `each` values for a group.
Tensor normalised_in_groups(const Invocation& call, Index groups, Index each) {
  Recipe& recipe = call.recipe;
  const Dims& dims = call.input().dims;
  const auto parameter = [&](std::size_t at) {
    return reshaped(reshaped(call.input(at), {groups * each}), {groups, each, 1});
  };
  const Tensor centred =
      centred_along(recipe, reshaped(call.input(), {dims[0], groups, dims[1] / groups, cells_after(dims, 1)}), {2, 3});
  const Tensor factor = recipe.apply(Opcode::divide, {parameter(1), root_mean_square(call, centred, {2, 3})});
  return reshaped(recipe.apply(Opcode::add, {recipe.apply(Opcode::multiply, {centred, factor}), parameter(2)}), dims);
}

Tensor instance_normalization(const Invocation& call) {
  return normalised_in_groups(call, std::max<Index>(input_of_rank(call, 3).dims[1], 1), 1);
}

// Before opset 21 the scale and the bias are by group, and then by channel.
Tensor group_normalization(const Invocation& call) {
  const Index channels = input_of_rank(call, 2).dims[1];
  const Index groups = call.whole("num_groups");
  if (groups < 1 || groups > channels || channels % groups != 0) {
    throw Error(fmt::format("{} channels do not make {} groups", channels, groups));
  }
  return normalised_in_groups(call, groups, call.opset < 21 ? 1 : channels / groups);
}

// The further outputs are the mean, and the reciprocal of the deviation.
Tensor layer_normalization(const Invocation& call) {
  Recipe& recipe = call.recipe;
  const Tensor& x = call.input();
  const Dims axes = axes_from(checked_axis(call.whole("axis", -1), x.rank()), x.rank());
  if (call.output == 1) return summarised(recipe, x, axes, Summary::mean);
  const Tensor centred = centred_along(recipe, x, axes);
  const Tensor deviation = root_mean_square(call, centred, axes);
  if (call.output == 2) return recipe.apply(Opcode::divide, {number(1), deviation});
  Tensor result = recipe.apply(Opcode::multiply, {recipe.apply(Opcode::divide, {centred, deviation}), call.input(1)});
  if (call.has(2)) result = recipe.apply(Opcode::add, {result, call.input(2)});
  if (result.dims != x.dims) throw Error(fmt::format("its scale or bias does not fit an input of {}", to_text(x.dims)));
  return result;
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
  constexpr std::string_view kReduce = "axes keepdims noop_with_empty_axes";
  // A stash_type is the precision of a normalisation's sums, which here is the run's.
  return {
      {"ArgMax", place_of_extreme<Summary::max>, 1, "axis keepdims select_last_index"},
      {"ArgMin", place_of_extreme<Summary::min>, 1, "axis keepdims select_last_index"},
      {"Gemm", general_product, 3, "alpha beta broadcast transA transB"},
      {"GlobalAveragePool", global_pool<Summary::mean>},
      {"GlobalMaxPool", global_pool<Summary::max>},
      {"GroupNormalization", group_normalization, 3, "epsilon num_groups stash_type"},
      {"InstanceNormalization", instance_normalization, 3, "epsilon"},
      {"LayerNormalization", layer_normalization, 3, "axis epsilon stash_type", 3},
      {"LogSoftmax", softmax<true>, 1, "axis"},
      {"MatMul", matrix_product, 2},
      {"ReduceL1", reduce<sum_of_sizes>, 2, kReduce},
      {"ReduceL2", reduce<euclidean_length>, 2, kReduce},
      {"ReduceMax", reduce<plain_summary<Summary::max>>, 2, kReduce},
      {"ReduceMean", reduce<plain_summary<Summary::mean>>, 2, kReduce},
      {"ReduceMin", reduce<plain_summary<Summary::min>>, 2, kReduce},
      {"ReduceSum", reduce<plain_summary<Summary::sum>>, 2, kReduce},
      {"ReduceSumSquare", reduce<sum_of_squares>, 2, kReduce},
      {"Softmax", softmax<false>, 1, "axis"},
  };
}

}  // namespace cnum::onnx
