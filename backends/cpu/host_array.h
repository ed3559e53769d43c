#pragma once

#include <cstring>

#include "backends/cpu/buffer.h"
#include "backends/ir/networks.h"

namespace cnum::cpu {

// Channel after channel, row by row, with no gaps.
class HostArray final : public Array {
 public:
  HostArray(const Shape& shape, Precision precision)
      : Array(shape, precision), buffer_(shape.cells() * cell_bytes(precision), shape) {}

  // Every array that reaches an operation was made by its back end.
  static const HostArray& of(const ArrayPtr& array) { return static_cast<const HostArray&>(*array); }

  // The field's array, to be overwritten: if it has that shape, and nothing but `field` holds it. Else null.
  static std::shared_ptr<HostArray> if_unshared(const Field& field, const Shape& shape) {
    const auto* array = std::get_if<ArrayPtr>(&field);
    if (array == nullptr || array->use_count() != 1 || (*array)->shape() != shape) return nullptr;
    return std::static_pointer_cast<HostArray>(std::const_pointer_cast<Array>(*array));
  }

  // A single channel stands for each of many.
  template <class Cell>
  Cell* channel(Index index) const {
    return buffer_.cells<Cell>() + (shape().channels == 1 ? 0 : index * shape().plane_cells());
  }

  void* host_cells() const override { return buffer_.cells<void>(); }

  void read(const Region& region, void* cells) const override {
    const std::size_t bytes = region.width * cell_bytes(precision());
    for (Index row = 0; row < region.height; ++row) {
      std::memcpy(static_cast<std::byte*>(cells) + row * bytes, row_of(region, row), bytes);
    }
  }

  void write(const Region& region, const void* cells) override {
    const std::size_t bytes = region.width * cell_bytes(precision());
    for (Index row = 0; row < region.height; ++row) {
      std::memcpy(row_of(region, row), static_cast<const std::byte*>(cells) + row * bytes, bytes);
    }
  }

 private:
  std::byte* row_of(const Region& region, Index row) const {
    const Index cell = (region.channel * shape().height + region.row + row) * shape().width + region.col;
    return buffer_.cells<std::byte>() + cell * cell_bytes(precision());
  }

  Buffer buffer_;
};

}  // namespace cnum::cpu
