#include "backends/ir/tensor_geometry.h"

#include <cstdlib>
#include <functional>

namespace cnum {

Box::Box(const Rearrangement::Piece& piece) : from(piece.from.offset), to(piece.to.offset) {
  std::vector<Axis> given;
  for (std::size_t i = 0; i < piece.sides.size(); ++i) {
    Axis axis{piece.sides[i], piece.from.strides[i], piece.to.strides[i]};
    if (axis.side == 1) continue;
    if (axis.to < 0) {
      from += (axis.side - 1) * axis.from;
      to += (axis.side - 1) * axis.to;
      axis = {axis.side, -axis.from, -axis.to};
    }
    given.push_back(axis);
  }
  std::ranges::sort(given, std::greater(), &Axis::to);
  for (const Axis& axis : given) {
    if (!axes.empty() && axes.back().from == axis.side * axis.from && axes.back().to == axis.side * axis.to) {
      axes.back() = {axes.back().side * axis.side, axis.from, axis.to};
    } else {
      axes.push_back(axis);
    }
  }
  while (axes.size() < 2) axes.insert(axes.begin(), Axis{});

  auto nearest = axes.end() - 1;
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    if (axis->from != 0 && std::abs(axis->from) < std::abs(nearest->from)) nearest = axis;
  }
  if (nearest != axes.end() - 1) std::rotate(nearest, nearest + 1, axes.end() - 1);
}

Index Box::cells() const {
  Index count = 1;
  for (const Axis& axis : axes) count *= axis.side;
  return count;
}

bool Box::transposes() const { return rows().from != 0 && std::abs(rows().from) < std::abs(cols().from); }

std::optional<LineReduction> as_line_reduction(const Pooling& pooling) {
  const Shape& input = pooling.input->shape();
  const auto covers = [](const Window& window, Index side) {
    return window.size == side && window.span() == side && window.before == 0;
  };
  if (pooling.shape.plane_cells() != 1 || !covers(pooling.rows, input.height) || !covers(pooling.cols, input.width)) {
    return std::nullopt;
  }
  const bool is_max = pooling.kind == Pooling::Kind::max;
  return LineReduction{pooling.shape,
                       pooling.input->precision(),
                       {pooling.input, input.channels, input.plane_cells()},
                       is_max ? Reduction::max : Reduction::sum,
                       is_max ? 1 : static_cast<double>(input.plane_cells())};
}

}  // namespace cnum
