#include "vm/api/cells.h"

#include "backends/base/exact.h"
#include "vm/io/bands.h"

namespace cnum {

double Cells::at(std::int64_t row, std::int64_t col, std::int64_t channel) const {
  if (row < 0 || row >= height || col < 0 || col >= width || channel < 0 || channel >= channels) {
    throw Error("there is no such cell in an image of " + to_string(Shape{height, width, channels}));
  }
  return std::visit([&](const auto& cells) -> double { return cells[(channel * height + row) * width + col]; }, values);
}

CellView Cells::view() const {
  return std::visit(
      [&](const auto& cells) {
        return CellView{cells.data(), height, width, channels, {width, 1, height * width}, truth, filters};
      },
      values);
}

Image image_of(const CellView& cells, Backend& backend, Precision precision) {
  const Shape shape{cells.height, cells.width, cells.channels, cells.filters};
  check_limits(shape);
  if (shape.filters < 0 || (shape.filters > 0 && shape.channels % shape.filters != 0))
    throw Error("the filters must divide the channels");
  const std::shared_ptr<Array> array = backend.allocate(shape, precision);
  const bool truth = cells.truth || std::holds_alternative<const bool*>(cells.data);
  const auto copy_from = [&]<class Cell>(Cell, const auto* data) {
    auto* own = static_cast<Cell*>(array->host_cells());
    std::vector<Cell> band_cells;
    io::for_each_band(shape, [&](const Region& band) {
      if (own == nullptr) band_cells.resize(band.cells());
      for (Index channel = 0; channel < shape.channels; ++channel) {
        Cell* next =
            own != nullptr ? own + (channel * shape.height + band.row) * shape.width + band.col : band_cells.data();
        for (Index row = band.row; row < band.row + band.height; ++row) {
          const auto* line = data + row * cells.strides[0] + channel * cells.strides[2];
          if (std::is_same_v<decltype(data), const Cell*> && cells.strides[1] == 1 && !truth) {
            next = std::copy_n(reinterpret_cast<const Cell*>(line) + band.col, band.width, next);
            continue;
          }
          for (Index col = band.col; col < band.col + band.width; ++col) {
            const auto item = line[col * cells.strides[1]];
            if (!is_safe_in<Cell>(item) && !truth) check_exact(precision, item, "the integer");
            *next++ = truth ? static_cast<Cell>(item > 0) : static_cast<Cell>(item);
          }
        }
        if (own == nullptr) array->write(io::in_channel(band, channel), band_cells.data());
      }
    });
  };
  with_cell_type(precision,
                 [&](auto cell) { std::visit([&](const auto* data) { copy_from(cell, data); }, cells.data); });
  return {array, truth};
}

Cells cells_of(const Array& array, bool truth) {
  const Shape& shape = array.shape();
  return with_cell_type(array.precision(), [&]<class Cell>(Cell) {
    std::vector<Cell> values(shape.cells());
    for (Index channel = 0; channel < shape.channels; ++channel)
      array.read(whole_channel(shape, channel), &values[channel * shape.plane_cells()]);
    return Cells{std::move(values), shape.height, shape.width, shape.channels, truth, shape.filters};
  });
}

}  // namespace cnum
