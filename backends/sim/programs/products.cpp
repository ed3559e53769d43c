#include "backends/sim/programs/products.h"

#include "backends/sim/tiles.h"

namespace cnum::sim {
namespace {

Block product_of(Processor& pe, Act act, const Block& a, const Block& b) {
  return pe.each(act, {a.bits, b.bits}, [&](Index at) { return a.words[at] * b.words[at]; });
}

// Calls `use` for each line of a vector in the array, with that line as every column.
void for_columns(Processor& pe, const Stack& vector, Index lines, const std::function<void(Index, const Block&)>& use) {
  const Stack turned =
      for_blocks(pe, vector.size(), vector.bits(), Home::local, [&](Index i) { return transposed(pe, vector[i]); });
  Block line = line_at(pe, Axis::across, 0);
  pe.repeat(lines, [&](Index k) {
    use(k, spread(pe, turned[k / pe.grid().rows], line, Axis::across));
    line = next_line(pe, line, Axis::across);
  });
}

Cells multiply_in_turn(Processor& pe, const MatrixVector& product, Act act, int bits) {
  pe.use({});
  const Stack vector = place_vector(pe, product.depth, pe.word_bits(), product.vector);
  Cells result = pe.room_for(product.rows);
  const Stack sums = for_blocks(pe, product.rows, bits, Home::local, [&](Index row) {
    const auto term = [&](Index k) {
      return product_of(pe, act, pe.each(bits, [&](Index) { return product.matrix(row, k); }), vector[k]);
    };
    Block sum = term(0);
    pe.repeat(product.depth - 1, [&](Index k) { pe.add(sum, term(k + 1)); });
    return sum;
  });
  pe.collect(sums, Tiles::of_cells(pe, product.rows).from(0), result);
  return result;
}

// One factor is the matrix of a product with each line of the other.
void multiply_by_lines(Processor& pe, const Product& operation, bool left_is_matrix, Cells& result) {
  const Product::Factor& matrix = left_is_matrix ? operation.left : operation.right;
  const Product::Factor& thin = left_is_matrix ? operation.right : operation.left;
  const Index rows = left_is_matrix ? operation.rows : operation.cols;
  const Index lines = left_is_matrix ? operation.cols : operation.rows;
  const Cells matrix_cells = pe.cells_of(matrix.array);
  const Cells thin_cells = pe.cells_of(thin.array);
  pe.repeat(operation.batch * lines, [&](Index i) {
    const Index batch = i / lines;
    const Index line = i % lines;
    MatrixVector product{
        rows, operation.depth,
        [&](Index row, Index k) {
          return matrix_cells[batch * matrix.batch_stride + row * matrix.stride + k * matrix.depth_stride];
        },
        pe.room_for(operation.depth)};
    for (Index k = 0; k < std::ssize(product.vector); ++k) {
      product.vector[k] = thin_cells[batch * thin.batch_stride + line * thin.stride + k * thin.depth_stride];
    }
    const Cells sums = pe.machine().multiply(pe, product);
    for (Index row = 0; row < std::ssize(sums); ++row) {
      result[batch * rows * lines + (left_is_matrix ? row * lines + line : line * rows + row)] = sums[row];
    }
  });
}

void multiply_by_outer_products(Processor& pe, const Product& operation, Cells& result) {
  use_square(pe, std::max(operation.rows, operation.cols));
  const Pieces pieces(pe.grid(), operation.rows, operation.cols);
  const Cells left = pe.cells_of(operation.left.array);
  const Cells right = pe.cells_of(operation.right.array);
  pe.repeat(operation.batch, [&](Index batch) {
    const Stack sums = pe.stack(pieces.blocks(), pe.sum_bits());
    pe.repeat(operation.depth, [&](Index k) {
      const auto vector = [&](const Product::Factor& factor, Index length, const Cells& cells) {
        return place_vector(pe, length, pe.word_bits(), cells, batch * factor.batch_stride + k * factor.depth_stride,
                            factor.stride);
      };
      outer_pieces(pe, vector(operation.left, operation.rows, left), operation.rows,
                   vector(operation.right, operation.cols, right), operation.cols, false,
                   [&](Index piece, const Block& product) { pe.add(sums[piece], product); });
      pe.page(sums, Act::fetch);
      pe.page(sums, Act::stow);
    });
    pe.collect(sums, pieces.from(batch * operation.rows * operation.cols), result);
  });
}

}  // namespace

Stack place_vector(Processor& pe, Index length, int bits, const Cells& cells, Index first, Index stride) {
  const Grid grid = pe.grid();
  return pe.place(divide_up(length, grid.pes()), bits, [&](Index block, Index row, Index col) {
    const Index at = block * grid.pes() + row * grid.cols + col;
    return at < length ? cells[first + at * stride] : 0;
  });
}

void outer_pieces(Processor& pe, const Stack& left, Index rows, const Stack& right, Index cols, bool has_signs,
                  const std::function<void(Index, const Block&)>& use) {
  const Pieces pieces(pe.grid(), rows, cols);
  const Act act = has_signs ? Act::multiply_signs : Act::multiply;
  if (pe.is_sequential()) {
    return pe.repeat(rows * cols, [&](Index i) { use(i, product_of(pe, act, left[i / cols], right[i % cols])); });
  }
  Block line = line_at(pe, Axis::down, 0);
  const Stack kept = for_blocks(pe, pieces.across, right.bits(), Home::local, [&](Index q) {
    Block row = spread(pe, right[q / pe.grid().rows], line, Axis::down);
    line = next_line(pe, line, Axis::down);
    return row;
  });
  for_columns(pe, left, pieces.down, [&](Index k, const Block& column) {
    pe.repeat(pieces.across, [&](Index q) { use(k * pieces.across + q, product_of(pe, act, column, kept[q])); });
  });
}

// The matrix lies transposed in the memory beside the array, and passes through a piece at a time.
Cells Machine::multiply(Processor& pe, const MatrixVector& product) const {
  const Act act = product.has_signs ? Act::negate_if : Act::multiply;
  const int bits = product.has_signs ? pe.word_bits() : pe.sum_bits();
  if (pe.is_sequential()) return multiply_in_turn(pe, product, act, bits);

  const Index side = use_square(pe, std::max(product.rows, product.depth));
  const Pieces pieces(pe.grid(), product.depth, product.rows);
  const Placement in_matrix = pieces.from(0);
  const Stack weights = pe.place(
      pieces.blocks(), bits,
      [&](Index block, Index row, Index col) {
        const Index at = in_matrix(block, row, col);
        return at == kOutside ? 0 : product.matrix(at % product.rows, at / product.rows);
      },
      Home::beside);
  const Stack vector = place_vector(pe, product.depth, product.has_signs ? kSignBits : pe.word_bits(), product.vector);
  const Stack sums =
      for_blocks(pe, divide_up(pieces.across, side), bits, Home::local, [&](Index) { return pe.constant(0, bits); });
  const Block top = line_at(pe, Axis::down, 0);
  for_columns(pe, vector, pieces.down, [&](Index k, const Block& column) {
    Block line = top;
    pe.repeat(pieces.across, [&](Index q) {
      pe.charge(Act::fetch, {bits});
      const Block terms = product_of(pe, act, weights[k * pieces.across + q], column);
      pe.add(sums[q / side], line, accumulated(pe, terms, Axis::down, Reduction::sum));
      pe.charge(Act::stow, {bits});
      line = next_line(pe, line, Axis::down);
    });
  });
  Cells result = pe.room_for(product.rows);
  pe.collect(
      sums,
      [&](Index block, Index row, Index col) {
        const Index at = (block * side + row) * side + col;
        return at < product.rows ? at : kOutside;
      },
      result);
  return result;
}

Cells run(Processor& pe, const Product& operation) {
  pe.result_bits = pe.sum_bits();
  const bool is_matrix_times_vector = operation.cols == 1;
  return pe.cheapest(is_matrix_times_vector ? 1 : 3, [&](Processor& on, Index way) {
    Cells result = on.room_for(operation.shape.cells());
    way == 2 ? multiply_by_outer_products(on, operation, result) : multiply_by_lines(on, operation, way == 0, result);
    return result;
  });
}

}  // namespace cnum::sim
