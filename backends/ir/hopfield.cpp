#include "backends/ir/hopfield.h"

#include <cmath>
#include <string>

#include "backends/base/error.h"

namespace cnum {

void check_room_for_matrix(const Shape& patterns, std::size_t bytes_a_weight, std::size_t memory_bytes) {
  const auto cells = static_cast<double>(patterns.plane_cells());
  const double most_weights = static_cast<double>(memory_bytes) / static_cast<double>(bytes_a_weight);
  if (cells * cells <= most_weights) return;
  const auto whole = [](double number) { return std::to_string(static_cast<Index>(number)); };
  const std::string side = whole(std::sqrt(std::sqrt(most_weights)));
  throw Error("out of memory: for patterns of " + to_string(Shape{patterns.height, patterns.width}) +
              ", Storkey's rule needs a full matrix of " + whole(cells) + " x " + whole(cells) + ", at " +
              std::to_string(bytes_a_weight) + " bytes a weight; there are " + std::to_string(memory_bytes >> 20) +
              " MiB, enough for patterns of " + side + " x " + side + ". rule=hebb and rule=projection need no matrix");
}

}  // namespace cnum
