#include "backends/mpi/partition.h"

#include <array>

namespace cnum::mpi {
namespace {

// Rows or columns.
struct Stretch {
  Index first;
  Index end;
};

Stretch with_halo(Stretch owned, Index size, bool periodic, Index depth) {
  const Stretch grown{owned.first - depth, owned.end + depth};
  if (!periodic) return {std::max<Index>(grown.first, 0), std::min(grown.end, size)};
  return grown.end - grown.first < size ? grown : Stretch{0, size};
}

Stretch without_borders(Stretch part, Index size, bool periodic, Index depth) {
  const bool wraps_elsewhere = periodic && part.end - part.first < size;
  const Index first = part.first > 0 || wraps_elsewhere ? std::min(part.end, part.first + depth) : part.first;
  return {first, part.end < size || wraps_elsewhere ? std::max(first, part.end - depth) : part.end};
}

}  // namespace

Partition Partition::of(const Shape& shape, int ranks, int torus_rows) {
  const auto cut = [&](int rows) { return Partition{shape.height, shape.width, rows, ranks / rows}; };
  if (shape.width == 1) return cut(ranks);
  const auto half_perimeter = [](const Partition& p) {
    return divide_up(p.height, p.rows) + divide_up(p.width, p.cols);
  };
  const std::array choices{cut(torus_rows), cut(ranks), cut(1)};
  return *std::ranges::min_element(choices, {}, half_perimeter);
}

Rect Partition::part(int rank) const {
  const Index row = rank / cols;
  const Index col = rank % cols;
  return {height * row / rows, height * (row + 1) / rows, width * col / cols, width * (col + 1) / cols};
}

std::vector<Piece> pieces_of(const Partition& partition, int rank, Boundary::Kind boundary, Depth depth) {
  const Rect part = partition.part(rank);
  if (part.empty()) return {};
  const bool periodic = boundary == Boundary::Kind::periodic;
  const auto [top, bottom] = without_borders({part.top, part.bottom}, partition.height, periodic, depth.rows);
  const auto [left, right] = without_borders({part.left, part.right}, partition.width, periodic, depth.cols);
  std::vector<Piece> pieces{{part, {top, bottom, left, right}}};
  for (const Rect& border :
       {Rect{part.top, top, part.left, part.right}, Rect{bottom, part.bottom, part.left, part.right},
        Rect{top, bottom, part.left, left}, Rect{top, bottom, right, part.right}}) {
    if (border.empty()) continue;
    const Stretch rows = with_halo({border.top, border.bottom}, partition.height, periodic, depth.rows);
    const Stretch cols = with_halo({border.left, border.right}, partition.width, periodic, depth.cols);
    pieces.push_back({{rows.first, rows.end, cols.first, cols.end}, border});
  }
  return pieces;
}

}  // namespace cnum::mpi
