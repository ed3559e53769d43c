#include "vm/onnx/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "backends/base/error.h"

namespace cnum::onnx {

Tensor constant(Dims dims, std::vector<double> cells, Element element) {
  return {std::move(dims), element, std::make_shared<const std::vector<double>>(std::move(cells))};
}

Tensor number(double value) { return constant({}, {value}); }

Tensor reshaped(Tensor tensor, Dims dims) {
  if (cells_of(dims) != cells_of(tensor.dims)) {
    throw Error(fmt::format("the {} cells of {} cannot be arranged as {}", cells_of(tensor.dims), to_text(tensor.dims),
                            to_text(dims)));
  }
  tensor.dims = std::move(dims);
  return tensor;
}

bool is_uniform(const Tensor& tensor) {
  return tensor.known && !tensor.known->empty() &&
         std::ranges::adjacent_find(*tensor.known, std::not_equal_to()) == tensor.known->end();
}

std::string to_text(const Dims& dims) {
  std::string text;
  for (const Index side : dims) text += (text.empty() ? "" : " x ") + (side < 0 ? "?" : std::to_string(side));
  return dims.empty() ? "a scalar" : text;
}

std::string list_text(const Dims& list) {
  std::string text;
  for (std::size_t i = 0; i < std::min(list.size(), kMaxRank); ++i) {
    text += (i == 0 ? "" : " ") + std::to_string(list[i]);
  }
  return "[" + text + (list.size() > kMaxRank ? " ...]" : "]");
}

Index cells_of(std::span<const Index> dims) {
  if (dims.size() > kMaxRank) throw Error(fmt::format("a tensor has {} axes; the limit is {}", dims.size(), kMaxRank));
  Index cells = 1;  // Without the empty sides, so that no stride overflows either.
  for (const Index side : dims) {
    if (side < 0 || side > kMaxSide || side > kMaxCells / cells) {
      throw Error(fmt::format("a tensor has the sides {}; the limits are 0 to 2^30 a side, and 2^40 cells",
                              list_text({dims.begin(), dims.end()})));
    }
    cells *= std::max<Index>(side, 1);
  }
  return std::ranges::count(dims, 0) > 0 ? 0 : cells;
}

Index cells_before(const Dims& dims, Index axis) { return cells_of(std::span(dims).first(axis)); }

Index cells_after(const Dims& dims, Index axis) { return cells_of(std::span(dims).subspan(axis + 1)); }

Dims strides_of(const Dims& dims) {
  Dims strides;
  for (Index axis = 0; axis < std::ssize(dims); ++axis) strides.push_back(cells_after(dims, axis));
  return strides;
}

Dims broadcast_dims(const Dims& a, const Dims& b) {
  Dims result = a.size() > b.size() ? a : b;
  const Dims& shorter = a.size() > b.size() ? b : a;
  auto side = result.end() - std::ssize(shorter);
  for (const Index other : shorter) {
    if (*side == 1) *side = other;
    if (*side++ != other && other != 1) {
      throw Error(
          fmt::format("{} and {} do not fit: from the last axis on, sides must be equal or 1", to_text(a), to_text(b)));
    }
  }
  return result;
}

Dims broadcast_strides(const Dims& dims, const Dims& wider) {
  Dims strides(wider.size() - dims.size(), 0);
  for (Index axis = 0; axis < std::ssize(dims); ++axis) {
    strides.push_back(dims[axis] == 1 ? 0 : cells_after(dims, axis));
  }
  return strides;
}

Index checked_axis(Index axis, Index rank) {
  if (axis < -rank || axis >= rank) throw Error(fmt::format("there is no axis {} among {} axes", axis, rank));
  return axis < 0 ? axis + rank : axis;
}

Dims checked_axes(Dims axes, Index rank) {
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    *axis = checked_axis(*axis, rank);
    if (std::find(axes.begin(), axis, *axis) != axis) throw Error(fmt::format("axis {} is named twice", *axis));
  }
  return axes;
}

Dims first_axes(Index count) {
  Dims axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Shape layout_of(const Dims& dims) {
  const Index rank = std::ssize(dims);
  return {rank >= 2 ? dims[rank - 2] : 1, rank >= 1 ? dims[rank - 1] : 1, rank >= 3 ? cells_before(dims, rank - 2) : 1,
          rank == 4 && dims[0] > 1 ? dims[0] : 0};
}

}  // namespace cnum::onnx
