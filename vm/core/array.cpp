#include "vm/core/array.h"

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

}  // namespace cnum
