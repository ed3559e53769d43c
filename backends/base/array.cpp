#include "backends/base/array.h"

namespace cnum {

std::vector<double> read_cells(const Array& array, const Region& region) {
  return with_cell_type(array.precision(), [&]<class Cell>(Cell) {
    std::vector<Cell> cells(region.cells());
    array.read(region, cells.data());
    return std::vector<double>(cells.begin(), cells.end());
  });
}

void write_cells(Array& array, const Region& region, std::span<const double> cells) {
  with_cell_type(array.precision(), [&]<class Cell>(Cell) {
    const std::vector<Cell> converted(cells.begin(), cells.end());
    array.write(region, converted.data());
  });
}

std::vector<double> read_cells(const Array& array) {
  std::vector<double> cells;
  cells.reserve(array.shape().cells());
  for (Index channel = 0; channel < array.shape().channels; ++channel) {
    const std::vector<double> plane = read_cells(array, whole_channel(array.shape(), channel));
    cells.insert(cells.end(), plane.begin(), plane.end());
  }
  return cells;
}

void write_cells(Array& array, std::span<const double> cells) {
  const Shape& shape = array.shape();
  for (Index channel = 0; channel < shape.channels; ++channel) {
    write_cells(array, whole_channel(shape, channel),
                cells.subspan(channel * shape.plane_cells(), shape.plane_cells()));
  }
}

}  // namespace cnum
