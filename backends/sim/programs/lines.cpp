#include "backends/sim/programs/lines.h"

#include <algorithm>
#include <bit>

#include "backends/sim/tiles.h"

namespace cnum::sim {
namespace {

// A block for each piece of a line across the axis, with the fold of all that lies along it.
Stack fold_pieces(Processor& pe, const Pieces& pieces, const Stack& matrix, Axis axis, Reduction reduction) {
  const bool down = axis == Axis::down;
  return for_blocks(pe, down ? pieces.across : pieces.down, pe.sum_bits(), Home::local, [&](Index line) {
    const auto piece = [&](Index i) { return matrix[down ? i * pieces.across + line : line * pieces.across + i]; };
    Block sum{piece(0).words, reduction == Reduction::sum ? pe.sum_bits() : matrix.bits()};
    pe.repeat((down ? pieces.down : pieces.across) - 1, [&](Index i) { pe.fold(reduction, sum, piece(i + 1)); });
    return accumulated(pe, sum, axis, reduction);
  });
}

Block spread_by_hops(Processor& pe, const Block& block, const Block& line, Axis axis) {
  Block result = pe.blank(block.bits);
  Block traveller = block;
  Block tags = line;
  pe.repeat(pe.side(axis), [&](Index) {
    pe.put(result, tags, traveller);
    traveller = pe.hop(traveller, axis, 1, true);
    tags = pe.hop(tags, axis, 1, true);
  });
  return result;
}

Block spread_by_words(Processor& pe, const Block& block, const Block& line, Axis axis) {
  const Axis other = axis == Axis::down ? Axis::across : Axis::down;
  Block result = pe.blank(block.bits);
  pe.repeat(pe.side(other), [&](Index place) {
    const Block crossing = line_at(pe, other, place);
    pe.put(result, crossing, pe.read(block, pe.compute(minivm::Opcode::logical_and, crossing, line)));
  });
  return result;
}

// Each piece becomes a copy of the block of its line.
Stack repeated(Processor& pe, const Pieces& pieces, const Stack& lines, Axis axis) {
  return for_blocks(pe, pieces.blocks(), lines.bits(), Home::local, [&](Index i) {
    return pe.copy(lines[axis == Axis::down ? i % pieces.across : i / pieces.across]);
  });
}

// Runs `program` on each channel, cut into pieces, for a result of the same shape.
Cells by_pieces(Processor& pe, const ArrayPtr& input,
                const std::function<Stack(const Pieces&, const Stack&)>& program) {
  const Shape& shape = input->shape();
  const Pieces pieces(pe.use(pe.machine().grid_for(shape.height, shape.width)), shape.height, shape.width);
  Cells cells = pe.cells_of(input);
  pe.repeat(shape.channels, [&](Index channel) {
    const Placement placement = pieces.from(channel * shape.plane_cells());
    const Stack matrix = pe.place(pieces.blocks(), pe.word_bits(), placement, cells);
    const Stack result = program(pieces, matrix);
    pe.page(matrix, Act::fetch);
    pe.page(result, Act::stow);
    pe.collect(result, placement, cells);
  });
  return cells;
}

void divide(Processor& pe, const Stack& stack, double divisor) {
  if (divisor == 1) return;
  pe.repeat(stack.size(), [&](Index i) {
    stack[i] = pe.compute(minivm::Opcode::divide, stack[i], pe.constant(divisor, stack.bits()));
  });
}

// Each PE has whole lines, and needs no other.
Cells reduce_own_lines(Processor& pe, const LineReduction& operation) {
  const Lines& lines = operation.lines;
  const Tiles tiles = Tiles::of_cells(pe, lines.outer * lines.inner);
  const Cells cells = pe.cells_of(lines.array);
  const Stack terms = pe.place(tiles.blocks() * lines.length, pe.word_bits(), [&](Index block, Index row, Index col) {
    const Index line = tiles.cell(block / lines.length, row, col);
    return line == kOutside
               ? 0
               : cells[(line / lines.inner * lines.length + block % lines.length) * lines.inner + line % lines.inner];
  });
  const Stack totals = for_blocks(pe, tiles.blocks(), pe.sum_bits(), Home::local, [&](Index block) {
    Block sum = pe.copy({terms[block * lines.length].words, pe.sum_bits()});
    pe.repeat(lines.length - 1,
              [&](Index i) { pe.fold(operation.reduction, sum, terms[block * lines.length + i + 1]); });
    return sum;
  });
  pe.page(terms, Act::fetch);
  divide(pe, totals, operation.divisor);
  Cells result = pe.room_for(tiles.cells);
  pe.collect(totals, tiles.from(0), result);
  return result;
}

// As a matrix with a column for each line.
Cells reduce_shared_lines(Processor& pe, const LineReduction& operation) {
  const Lines& lines = operation.lines;
  const Index count = lines.outer * lines.inner;
  const Pieces pieces(pe.use(pe.machine().grid_for(lines.length, count)), lines.length, count);
  const Placement in_matrix = pieces.from(0);
  const Placement in_array = [&](Index block, Index row, Index col) {
    const Index at = in_matrix(block, row, col);
    return at == kOutside ? kOutside
                          : (at % count / lines.inner * lines.length + at / count) * lines.inner + at % lines.inner;
  };
  const Stack matrix =
      pe.place(pieces.blocks(), pe.word_bits(), in_array, pe.cells_of(lines.array), neutral_of(operation.reduction));
  const Stack totals = fold_pieces(pe, pieces, matrix, Axis::down, operation.reduction);
  pe.page(matrix, Act::fetch);
  divide(pe, totals, operation.divisor);
  Cells result = pe.room_for(count);
  pe.collect(totals, Pieces(pe.grid(), 1, count).from(0), result);
  return result;
}

}  // namespace

Placement Pieces::from(Index first) const {
  return [pieces = *this, first](Index block, Index row, Index col) {
    row += block / pieces.across * pieces.grid.rows;
    col += block % pieces.across * pieces.grid.cols;
    return row < pieces.height && col < pieces.width ? first + row * pieces.width + col : kOutside;
  };
}

Index use_square(Processor& pe, Index side) {
  const Grid grid = pe.machine().grid_for(side, side);
  return pe.use({std::min(grid.rows, grid.cols), std::min(grid.rows, grid.cols)}).rows;
}

Block line_at(Processor& pe, Axis axis, Index place) {
  return pe.locate([&](Index row, Index col) { return (axis == Axis::down ? row : col) == place; });
}

Block next_line(Processor& pe, const Block& line, Axis axis) {
  pe.charge(Act::set_mask, {});
  return pe.hop(line, axis, 1, true);
}

// One copy travels northeast and one southwest. Each word carries a passport that counts down its way.
Block transposed(Processor& pe, const Block& block) {
  const Index side = pe.grid().rows;
  if (side == 1) return pe.copy(block);
  const int bits = std::max(kIndexBits, bits_for(side) + 1);
  const Block passports = pe.each(Act::add, {bits}, [&](Index at) { return at % side - at / side; });
  Block result = pe.blank(block.bits);
  for (const Index way : {1, -1}) {
    Block traveller = pe.copy(block);
    Block passport = way == 1 ? passports : pe.copy(passports);
    pe.repeat(side, [&](Index) {
      pe.put(result, pe.each(Act::test_zero, {bits}, [&](Index at) { return passport.words[at] == 0; }), traveller);
      traveller = pe.hop(traveller, -way, way, false);
      passport = pe.hop(passport, -way, way, false);
      passport =
          pe.each(Act::increment, {bits}, [&](Index at) { return passport.words[at] + static_cast<double>(way); });
    });
  }
  return result;
}

Block spread(Processor& pe, const Block& block, const Block& line, Axis axis) {
  const auto seconds_of = [&](const auto& program) {
    Processor trial(pe.machine(), pe.layout(), false);
    trial.use(pe.grid());
    program(trial, {{}, block.bits}, {}, axis);
    return trial.account.seconds();
  };
  const bool by_words = pe.machine().spreads_by_controller() && !pe.is_sequential() &&
                        seconds_of(spread_by_words) < seconds_of(spread_by_hops);
  return (by_words ? spread_by_words : spread_by_hops)(pe, block, line, axis);
}

Block accumulated(Processor& pe, const Block& block, Axis axis, Reduction reduction) {
  const Index side = pe.side(axis);
  if (side == 1) return block;
  Block sum = pe.copy(block);
  if (std::has_single_bit(static_cast<std::uint64_t>(side))) {
    for (Index by = 1; by < side; by *= 2) pe.fold(reduction, sum, pe.hop(pe.copy(sum), axis, by, true));
  } else {
    Block traveller = pe.copy(block);
    pe.repeat(side - 1, [&](Index) { pe.fold(reduction, sum, traveller = pe.hop(traveller, axis, 1, true)); });
  }
  return pe.copy(sum);
}

double total(Processor& pe, Block block, Reduction reduction) {
  if (reduction != Reduction::sum) return pe.extreme(reduction, block);
  for (const Axis axis : {Axis::across, Axis::down}) {
    for (Index by = 1; by < pe.side(axis); by *= 2) pe.add(block, pe.hop(block, axis, -by, false));
  }
  return pe.read(block, pe.locate([](Index row, Index col) { return row == 0 && col == 0; }));
}

Cells run(Processor& pe, const Transposition& operation) {
  const Shape& shape = operation.input->shape();
  use_square(pe, std::max(shape.height, shape.width));
  const Pieces before(pe.grid(), shape.height, shape.width);
  const Pieces after(pe.grid(), shape.width, shape.height);
  Cells cells = pe.cells_of(operation.input);
  pe.repeat(shape.channels, [&](Index channel) {
    const Index first = channel * shape.plane_cells();
    const Stack matrix = pe.place(before.blocks(), pe.word_bits(), before.from(first), cells);
    const Stack result = for_blocks(pe, after.blocks(), pe.word_bits(), Home::local, [&](Index i) {
      return transposed(pe, matrix[i % after.across * before.across + i / after.across]);
    });
    pe.page(matrix, Act::fetch);
    pe.page(result, Act::stow);
    pe.collect(result, after.from(first), cells);
  });
  return cells;
}

Cells run(Processor& pe, const Spreading& operation) {
  const bool down = operation.line == Line::row;
  const Axis axis = down ? Axis::down : Axis::across;
  return by_pieces(pe, operation.input, [&](const Pieces& pieces, const Stack& matrix) {
    const Index piece = operation.index / pe.side(axis);
    const Block line = line_at(pe, axis, operation.index % pe.side(axis));
    const Stack lines = for_blocks(pe, down ? pieces.across : pieces.down, matrix.bits(), Home::passing, [&](Index i) {
      return spread(pe, matrix[down ? piece * pieces.across + i : i * pieces.across + piece], line, axis);
    });
    return repeated(pe, pieces, lines, axis);
  });
}

Cells run(Processor& pe, const Accumulation& operation) {
  const Axis axis = operation.line == Line::row ? Axis::across : Axis::down;
  pe.result_bits = pe.sum_bits();
  return by_pieces(pe, operation.input, [&](const Pieces& pieces, const Stack& matrix) {
    return repeated(pe, pieces, fold_pieces(pe, pieces, matrix, axis, Reduction::sum), axis);
  });
}

Cells run(Processor& pe, const LineReduction& operation) {
  pe.result_bits = pe.sum_bits();
  return pe.cheapest(2, [&](Processor& on, Index way) {
    return way == 0 ? reduce_own_lines(on, operation) : reduce_shared_lines(on, operation);
  });
}

}  // namespace cnum::sim
