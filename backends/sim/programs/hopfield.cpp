// Paksoy's programs for Hopfield memories. They form and use the whole matrix of weights, as the thesis does.
#include <fmt/format.h>

#include "backends/sim/programs/products.h"
#include "backends/sim/tiles.h"

namespace cnum::sim {
namespace {

// Each PE counts its own place along the axis, as a mask uncovers one line after another.
Block count_places(Processor& pe, Axis axis) {
  const int low_bits = bits_for(pe.side(axis) - 1);
  Block places = pe.constant(0, kIndexBits - std::min(low_bits, kIndexBits - 1));
  Block mask = pe.each(1, [](Index) { return 1; });
  pe.repeat(pe.side(axis) - 1, [&](Index) {
    mask = pe.hop(mask, axis, 1, false);
    places = pe.each(Act::increment, {low_bits}, [&](Index at) { return places.words[at] + mask.words[at]; });
  });
  return {places.words, kIndexBits};
}

void clear_diagonal(Processor& pe, const Pieces& pieces, const Stack& weights) {
  const bool alone = pe.is_sequential();
  const Block diagonal =
      alone ? pe.each(1, [](Index) { return 1; })
            : pe.compute(minivm::Opcode::equal, count_places(pe, Axis::down), count_places(pe, Axis::across));
  pe.repeat(pieces.down, [&](Index k) {
    pe.charge(alone ? Act::test_zero : Act::fetch, {alone ? kSignBits : weights.bits()});
    pe.put(weights[k * pieces.across + k], diagonal, 0);
    pe.charge(Act::stow, {weights.bits()});
  });
}

// W(i, j) from either form of net.
std::function<double(Index, Index)> weights_of(const Shape& net, const Cells& cells) {
  const Index count = net.plane_cells();
  return [net, count, &cells](Index i, Index j) {
    if (!is_factored(net)) return cells[i * count + j];
    double weight = 0;
    for (Index k = 0; k < net.channels && i != j; ++k) weight += cells[k * count + i] * cells[k * count + j];
    return weight;
  };
}

Block spins_of(Processor& pe, const Block& fields) {
  return pe.each(Act::threshold, {kSignBits}, [&](Index at) { return spin_for(fields.words[at]); });
}

void pass_together(Processor& pe, MatrixVector& product) {
  const Cells sums = pe.machine().multiply(pe, product);
  const Tiles tiles = Tiles::of_cells(pe, product.rows);
  const Stack fields = pe.place(tiles.blocks(), pe.word_bits(), tiles.from(0), sums);
  const Stack state = pe.place(tiles.blocks(), kSignBits, tiles.from(0), product.vector, 1);
  pe.repeat(tiles.blocks(), [&](Index block) {
    pe.charge(Act::fetch, {kSignBits});
    const Block next = spins_of(pe, fields[block]);
    pe.any(pe.compute(minivm::Opcode::not_equal, next, state[block]));
    state[block] = next;
    pe.charge(Act::stow, {kSignBits});
  });
  pe.collect(state, tiles.from(0), product.vector);
}

// The array shares the sum for one cell, and the controller writes its spin.
void pass_in_turn(Processor& pe, MatrixVector& product) {
  const Tiles tiles = Tiles::of_cells(pe, product.rows);
  const Stack state = pe.place(tiles.blocks(), kSignBits, tiles.from(0), product.vector);
  const Grid grid = pe.grid();
  pe.repeat(product.rows, [&](Index cell) {
    Block sum = pe.constant(0, pe.word_bits());
    pe.repeat(tiles.blocks(), [&](Index block) {
      pe.charge(Act::fetch, {sum.bits});
      pe.add(sum, pe.each(Act::negate_if, {sum.bits}, [&](Index at) {
        const Index other = block * grid.pes() + at;
        return other < product.rows ? product.matrix(cell, other) * state[block].words[at] : 0;
      }));
    });
    const Block own = pe.locate([&](Index row, Index col) { return row * grid.cols + col == cell % grid.pes(); });
    pe.put(state[cell / grid.pes()], own, spin_for(total(pe, sum, Reduction::sum)));
  });
  pe.collect(state, tiles.from(0), product.vector);
}

}  // namespace

Cells Machine::form_weights(Processor& pe, const ArrayPtr& factors, bool has_signs) const {
  const Index count = factors->shape().plane_cells();
  const Index classes = factors->shape().channels;
  use_square(pe, count);
  const Pieces pieces(pe.grid(), count, count);
  const Stack weights = pe.stack(pieces.blocks(), pe.word_bits(), Home::beside);
  const Cells cells = pe.cells_of(factors);
  const auto add_class = [&](Index number, bool is_first) {
    const Stack pattern = place_vector(pe, count, has_signs ? kSignBits : pe.word_bits(), cells, number * count);
    pe.charge(Act::fetch, {pattern.bits()}, pattern.size());
    const auto add = [&](Index piece, const Block& product) {
      if (is_first && pe.is_sequential()) {
        weights[piece].words = product.words;
        return;
      }
      if (!is_first) pe.charge(Act::fetch, {weights.bits()});
      pe.add(weights[piece], product);
      pe.charge(Act::stow, {weights.bits()});
    };
    outer_pieces(pe, pattern, count, pattern, count, has_signs, add);
  };
  add_class(0, true);
  pe.repeat(classes - 1, [&](Index i) { add_class(i + 1, false); });
  clear_diagonal(pe, pieces, weights);

  if (has_signs && !specification().floating_point && bits_for(classes * (count - 1)) >= pe.word_bits()) {
    pe.account.warn(fmt::format("recall's sums can reach {}, which a word of {} bits cannot hold",
                                classes * (count - 1), pe.word_bits()));
  }
  Cells result = pe.room_for(count * count);
  pe.collect(weights, pieces.from(0), result);
  return result;
}

Cells Machine::recall(Processor& pe, const HopfieldRecall& recall, Index passes) const {
  const Shape& net = recall.net->shape();
  const Cells cells = pe.cells_of(recall.net);
  MatrixVector product{net.plane_cells(), net.plane_cells(), weights_of(net, cells), pe.cells_of(recall.probe), true};
  const bool together = recall.mode == HopfieldRecall::Mode::synchronous;
  pe.repeat(passes, [&](Index) { together ? pass_together(pe, product) : pass_in_turn(pe, product); });
  return product.vector;
}

}  // namespace cnum::sim
