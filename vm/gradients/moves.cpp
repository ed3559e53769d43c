#include "vm/gradients/moves.h"

#include <algorithm>
#include <numeric>

namespace cnum::gradients {
namespace {

Index cells_in(const std::vector<Index>& sides) {
  return std::accumulate(sides.begin(), sides.end(), Index{1}, std::multiplies());
}

}  // namespace

Walk dense_walk(const std::vector<Index>& sides) {
  Walk walk{0, sides};
  std::exclusive_scan(sides.rbegin(), sides.rend(), walk.strides.rbegin(), Index{1}, std::multiplies());
  return walk;
}

void pull_back(const Backward& backward, const Rearrangement::Piece& piece, Adjoint& adjoint) {
  Backend& backend = backward.backend();
  // The axes along which a cell is repeated come first, and are summed.
  Rearrangement::Piece back{piece.source, {}, {piece.to.offset}, {piece.from.offset}};
  std::vector<Index> kept;
  for (const bool repeats : {true, false}) {
    for (std::size_t axis = 0; axis < piece.sides.size(); ++axis) {
      const Index side = piece.sides[axis];
      const Index stride = piece.from.strides[axis];
      if (side == 1 || (stride == 0) != repeats) continue;
      back.sides.push_back(side);
      back.from.strides.push_back(stride < 0 ? -piece.to.strides[axis] : piece.to.strides[axis]);
      if (stride < 0) {
        back.from.offset += (side - 1) * piece.to.strides[axis];
        back.to.offset += (side - 1) * stride;
      }
      if (repeats) continue;
      kept.push_back(side);
      back.to.strides.push_back(std::abs(stride));
    }
  }
  if (kept.empty()) {
    for (std::vector<Index>* axes : {&kept, &back.sides, &back.from.strides, &back.to.strides}) axes->push_back(1);
  }
  const Index inner = cells_in(kept);
  if (const Index repeats = cells_in(back.sides) / inner; repeats > 1) {
    const ArrayPtr dense = backend.perform(Rearrangement{
        {repeats, inner}, adjoint.precision, {{back.source, back.sides, back.from, dense_walk(back.sides)}}});
    back.source = backend.perform(LineReduction{{1, inner}, adjoint.precision, {dense, 1, repeats, inner}});
    back.sides = kept;
    back.from = dense_walk(kept);
  }
  const std::optional<double> fill = inner < adjoint.shape.cells() ? std::optional(0.0) : std::nullopt;
  backward.add(adjoint, backend.perform(Rearrangement{adjoint.shape, adjoint.precision, {back}, fill}));
}

void pull_back(const Backward& backward, const Rearrangement& operation, ArrayPtr seed, Adjoints adjoints) {
  Index written = 0;
  for (const Rearrangement::Piece& piece : operation.pieces) written += cells_in(piece.sides);
  const Index cells = operation.shape.cells();
  const bool may_overlap = written > cells || operation.fill;
  for (std::size_t i = operation.pieces.size(); i-- > 0;) {
    Rearrangement::Piece piece = operation.pieces[i];
    piece.source = seed;
    if (adjoints[i] != nullptr) pull_back(backward, piece, *adjoints[i]);
    if (!may_overlap || std::ranges::count(adjoints.first(i), nullptr) == static_cast<Index>(i)) continue;
    // What it has overwritten did not reach the result.
    piece.source = backward.backend().map(constant_map({}, seed->precision(), 0));
    piece.from = {0, std::vector<Index>(piece.sides.size())};
    seed = backward.backend().perform(
        Rearrangement{operation.shape, seed->precision(), {{seed, {cells}, {0, {1}}, {0, {1}}}, piece}});
  }
}

ArrayPtr transferred(Backend& backend, const Lines& lines, std::span<const Transfer> transfers, const Shape& shape) {
  std::vector<Index> counts(shape.cells() / lines.outer / lines.inner);
  for (const Transfer& transfer : transfers) ++counts[transfer.to];
  Resampling operation{shape, lines.array->precision(), lines, std::max<Index>(std::ranges::max(counts), 1)};
  operation.places.resize(counts.size() * operation.taps);
  operation.weights.resize(operation.places.size());
  for (const auto& [from, to, weight] : transfers) {
    const Index tap = to * operation.taps + --counts[to];
    operation.places[tap] = from;
    operation.weights[tap] = weight;
  }
  return backend.perform(operation);
}

ArrayPtr folded_window(Backend& backend, ArrayPtr seed, const Rect& window, const Shape& image,
                       Boundary::Kind boundary) {
  const Rect whole = Rect::of(image);
  Shape shape = seed->shape();
  if (boundary == Boundary::Kind::fixed && window != whole && whole.within(window) == whole) {
    shape.height = image.height;
    shape.width = image.width;
    return backend.perform(Overlay{shape, seed, nullptr, window.top, window.left});
  }
  const auto transfers_for = [&](Index first, Index count, Index size) {
    std::vector<Transfer> transfers;
    for (Index from = 0; from < count; ++from) {
      if (const Index to = resolve(boundary, first + from, size); to != kOutside) transfers.push_back({from, to});
    }
    return transfers;
  };
  if (window.top != 0 || window.bottom != image.height) {
    shape.height = image.height;
    seed = transferred(backend, {seed, shape.channels, window.height(), window.width()},
                       transfers_for(window.top, window.height(), image.height), shape);
  }
  if (window.left == 0 && window.right == image.width) return seed;
  shape.width = image.width;
  return transferred(backend, {seed, shape.channels * image.height, window.width(), 1},
                     transfers_for(window.left, window.width(), image.width), shape);
}

}  // namespace cnum::gradients
