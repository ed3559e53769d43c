// An array belongs to the back end that made it, and its cells may be anywhere: in memory, on a device, spread over
// ranks. Everyone else reaches them by region. Once filled it never changes, so registers share arrays freely.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "backends/base/shape.h"

namespace cnum {

enum class Precision : std::uint8_t { f32, f64 };

constexpr std::size_t cell_bytes(Precision precision) {
  return precision == Precision::f32 ? sizeof(float) : sizeof(double);
}

constexpr double round_to(Precision precision, double value) {
  return precision == Precision::f32 ? static_cast<float>(value) : value;
}

// Calls `work` with a float or a double, whose type is that of a cell.
template <class Work>
decltype(auto) with_cell_type(Precision precision, Work&& work) {
  return precision == Precision::f32 ? work(float{}) : work(double{});
}

// A rectangle of one channel, inside the array.
struct Region {
  Index channel = 0;
  Index row = 0;
  Index col = 0;
  Index height = 1;
  Index width = 1;

  Index cells() const { return height * width; }
};

inline Region whole_channel(const Shape& shape, Index channel) { return {channel, 0, 0, shape.height, shape.width}; }

class Array {
 public:
  Array(const Shape& shape, Precision precision) : shape_(shape), precision_(precision) {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  virtual ~Array() = default;

  const Shape& shape() const { return shape_; }
  Precision precision() const { return precision_; }

  // `cells` holds the region row by row with no gaps, as floats or doubles according to precision().
  virtual void read(const Region& region, void* cells) const = 0;
  virtual void write(const Region& region, const void* cells) = 0;
  // All cells, channel after channel and row by row, if they lie so in this memory; else null.
  virtual void* host_cells() const { return nullptr; }

 private:
  Shape shape_;
  Precision precision_;
};

using ArrayPtr = std::shared_ptr<const Array>;
using Arrays = std::vector<ArrayPtr>;
// Where an operation keeps its arrays, so that they can be replaced by copies on another back end. One may hold null.
using ArraySlots = std::vector<ArrayPtr*>;

// Array::read and Array::write through doubles, for small amounts.
std::vector<double> read_cells(const Array& array, const Region& region);
void write_cells(Array& array, const Region& region, std::span<const double> cells);
// Likewise for all cells, channel after channel.
std::vector<double> read_cells(const Array& array);
void write_cells(Array& array, std::span<const double> cells);

}  // namespace cnum
