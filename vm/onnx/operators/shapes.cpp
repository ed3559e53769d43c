// Operators that leave no task: constants, and other names and sides for the same cells.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {
namespace {

Tensor identity(const Invocation& call) { return call.input(); }

Tensor dropout(const Invocation& call) {
  if (call.real("training_mode", 0, 2) != 0) throw Error("it is in training mode; export the model for inference");
  return call.input();
}

Tensor literal(const Invocation& call) {
  if (call.node.attributes.size() != 1) throw Error("it must have exactly one value");
  return *call.setting(call.node.attributes.begin()->first);
}

Tensor constant_of_shape(const Invocation& call) {
  const Tensor* value = call.setting("value");
  return call.recipe.expanded(value != nullptr ? reshaped(*value, {}) : constant({}, {0}, Element::f32),
                              call.wholes("the shape", 0));
}

Tensor shape(const Invocation& call) {
  const Dims& dims = call.input().dims;
  const Index rank = std::ssize(dims);
  const auto place = [&](Index axis) { return std::clamp<Index>(axis < 0 ? axis + rank : axis, 0, rank); };
  const Index start = place(call.whole("start", 0));
  const Index end = std::max(start, place(call.whole("end", rank)));
  return constant({end - start}, {dims.begin() + start, dims.begin() + end}, Element::whole);
}

Tensor cell_count(const Invocation& call) {
  return constant({}, {static_cast<double>(cells_of(call.input().dims))}, Element::whole);
}

Tensor progression(const Invocation& call) {
  const Element element = call.input().element;
  const double start = call.real("start", 0, 0);
  const double delta = call.real("delta", 1, 2);
  const double steps = (call.real("limit", 0, 1) - start) / delta;
  const double count = std::ceil(element == Element::f32 ? round_to(Precision::f32, steps) : steps);
  if (!(count <= kMaxSide)) throw Error(fmt::format("it has {} steps; the limit is 2^30", count));
  const auto side = static_cast<Index>(std::max(count, 0.0));
  call.recipe.spend(side);
  std::vector<double> cells(side);
  for (Index i = 0; i < side; ++i) cells[i] = start + static_cast<double>(i) * delta;
  return constant({side}, std::move(cells), element);
}

Tensor reshape(const Invocation& call) {
  const Tensor& input = call.input();
  Dims dims = call.wholes("the shape", 1);
  if (call.whole("allowzero", 0) == 0) {
    for (std::size_t axis = 0; axis < std::min(dims.size(), input.dims.size()); ++axis) {
      if (dims[axis] == 0) dims[axis] = input.dims[axis];
    }
  }
  if (const auto free = std::ranges::find(dims, -1); free != dims.end()) {
    *free = 1;
    const Index others = cells_of(dims);
    if (others == 0 || cells_of(input.dims) % others != 0) {
      *free = -1;
      throw Error(fmt::format("{} cannot be arranged as {}", to_text(input.dims), to_text(dims)));
    }
    *free = cells_of(input.dims) / others;
  }
  return reshaped(input, dims);
}

Tensor flatten(const Invocation& call) {
  const Tensor& input = call.input();
  const Index given = call.whole("axis", 1);
  const Index axis = given == input.rank() ? given : checked_axis(given, input.rank());
  return reshaped(input, {cells_before(input.dims, axis), cells_after(input.dims, axis - 1)});
}

Tensor squeeze(const Invocation& call) {
  const Tensor& input = call.input();
  const Dims axes = checked_axes(call.optional_wholes("axes", 1).value_or(Dims()), input.rank());
  Dims dims;
  for (Index axis = 0; axis < input.rank(); ++axis) {
    if (axes.empty() ? input.dims[axis] != 1 : std::ranges::count(axes, axis) == 0) dims.push_back(input.dims[axis]);
  }
  return reshaped(input, dims);
}

Tensor unsqueeze(const Invocation& call) {
  Dims dims = call.input().dims;
  Dims axes = call.wholes("axes", 1);
  if (axes.size() > kMaxRank) throw Error(fmt::format("it adds {} axes; the limit is {}", axes.size(), kMaxRank));
  axes = checked_axes(axes, std::ssize(dims) + std::ssize(axes));
  std::ranges::sort(axes);
  for (const Index axis : axes) dims.insert(dims.begin() + axis, 1);
  return reshaped(call.input(), dims);
}

}  // namespace

std::vector<Operator> shape_operators() {
  return {
      {"Constant", literal, 0, "value value_float value_floats value_int value_ints"},
      {"ConstantOfShape", constant_of_shape, 1, "value"},
      {"Dropout", dropout, 3, "is_test=1 ratio seed"},  // The last two matter only in training.
      {"Flatten", flatten, 1, "axis"},
      {"Identity", identity},
      {"Range", progression, 3},
      {"Reshape", reshape, 2, "allowzero"},
      {"Shape", shape, 1, "end start"},
      {"Size", cell_count},
      {"Squeeze", squeeze, 2, "axes"},
      {"Unsqueeze", unsqueeze, 2, "axes"},
  };
}

}  // namespace cnum::onnx
