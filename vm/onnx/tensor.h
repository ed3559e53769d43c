#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/base/shape.h"

namespace cnum::onnx {

// The outermost axis is first.
using Dims = std::vector<Index>;

inline constexpr std::size_t kMaxRank = 32;

// The type in the model. It rounds what is folded; what is computed has the run's precision. Floats of 16 bits
// count as f32.
enum class Element : std::uint8_t { truth, whole, f32, f64 };

// Its cells are in reading order, and either known beforehand or computed by a task of a Recipe.
struct Tensor {
  Dims dims;
  Element element = Element::f32;
  std::shared_ptr<const std::vector<double>> known;
  int task = -1;

  Index rank() const { return std::ssize(dims); }
};

Tensor constant(Dims dims, std::vector<double> cells, Element element = Element::f64);
Tensor number(double value);

// The same cells, at no cost. Throws Error unless their count fits.
Tensor reshaped(Tensor tensor, Dims dims);

// Whether it is known, and all its cells are equal.
bool is_uniform(const Tensor& tensor);

// "1 x 3 x 224 x 224", with "?" for a negative side.
std::string to_text(const Dims& dims);
// "[1 0 2]"
std::string list_text(const Dims& list);

// Throws Error if a side is negative or past kMaxSide, or there are more than kMaxRank axes or kMaxCells cells.
Index cells_of(std::span<const Index> dims);
// Of the axes before and after this one.
Index cells_before(const Dims& dims, Index axis);
Index cells_after(const Dims& dims, Index axis);

Dims strides_of(const Dims& dims);

// By NumPy's rule. Throws Error if they do not fit.
Dims broadcast_dims(const Dims& a, const Dims& b);
// Those that read a tensor of `dims` as one of `wider`, to which it broadcasts.
Dims broadcast_strides(const Dims& dims, const Dims& wider);

// A negative one counts from the end. Throws Error if there is no such axis.
Index checked_axis(Index axis, Index rank);
// Likewise, and if one comes twice.
Dims checked_axes(Dims axes, Index rank);
// 0, 1, 2, ...
Dims first_axes(Index count);

// The array that holds such a tensor by nature: the last two axes are its rows and columns.
Shape layout_of(const Dims& dims);

}  // namespace cnum::onnx
