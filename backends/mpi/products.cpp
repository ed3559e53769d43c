#include "backends/mpi/products.h"

#include "backends/interface/hopfield_lowering.h"
#include "backends/mpi/split_array.h"

namespace cnum::mpi {
namespace {

// Whether the factor is all of its array, as `rows` runs of `depth` cells.
bool is_dense(const Product::Factor& factor, Index rows, Index depth) {
  return factor.depth_stride == 1 && (rows == 1 || factor.stride == depth) &&
         factor.array->shape().cells() == rows * depth;
}

// Of each run of `depth` cells in `left` with each in `right`, in doubles.
std::vector<double> partial_sums(Backend& backend, const ArrayPtr& left, const ArrayPtr& right, Index depth) {
  return read_cells(*inner_products(backend, left, right, depth));
}

ArrayPtr channel_products(Ranks& ranks, const Product& operation) {
  const ArrayPtr left = part_of(operation.left.array);
  std::vector<double> sums =
      left ? partial_sums(ranks.local(), left, part_of(operation.right.array), left->shape().plane_cells())
           : std::vector<double>(operation.shape.cells());
  ranks.all_reduce(sums);
  auto result = SplitArray::allocated(ranks, operation.shape, operation.precision);
  write_cells(*result, sums);
  return result;
}

// The entries of the vector that each rank's block of the matrix meets.
ArrayPtr entries_for(Ranks& ranks, const Partition& blocks, const SplitArray& vector) {
  const Shape& shape = vector.shape();
  const bool is_column = shape.cells() == shape.height;
  ArrayPtr entries = vector.window([&](int rank) {
    const Rect block = blocks.part(rank);
    return block.empty() ? Rect()
           : is_column   ? Rect{block.left, block.right, 0, 1}
                         : Rect{0, shape.height, 0, shape.width};
  });
  if (is_column || !entries) return entries;
  const Rect block = blocks.part(ranks.rank());
  return ranks.local().perform(
      Rearrangement{{block.width(), 1}, vector.precision(), {{entries, {block.width()}, {block.left, {1}}, {0, {1}}}}});
}

ArrayPtr matrix_times_vector(Ranks& ranks, const Product& operation, Layout::Map map) {
  const SplitArray& matrix = SplitArray::of(*operation.left.array);
  const Partition lying = ranks.partition(matrix.shape());
  const int rows = map == Layout::Map::rows ? ranks.size() : map == Layout::Map::cols ? 1 : lying.rows;
  const Partition blocks{lying.height, lying.width, rows, ranks.size() / rows};
  const ArrayPtr block =
      rows == lying.rows ? matrix.part() : matrix.window([&](int rank) { return blocks.part(rank); });
  const ArrayPtr entries = entries_for(ranks, blocks, SplitArray::of(*operation.right.array));
  std::vector<double> sums =
      block ? partial_sums(ranks.local(), block, entries, block->shape().width) : std::vector<double>();

  // Whole rows are those of the rank's part of the result already.
  if (blocks.cols > 1) {
    std::vector<double> column(operation.rows);
    std::ranges::copy(sums, column.begin() + blocks.part(ranks.rank()).top);
    std::vector<int> counts(ranks.size());
    for (int rank = 0; rank < ranks.size(); ++rank)
      counts[rank] = static_cast<int>(ranks.partition(operation.shape).part(rank).height());
    sums.resize(counts[ranks.rank()]);
    ranks.after_barrier().reduce_scatter(column, counts, sums.data());
  }
  auto result = SplitArray::allocated(ranks, operation.shape, operation.precision);
  if (result->part()) write_cells(*result->part(), sums);
  return result;
}

}  // namespace

ArrayPtr multiply(Ranks& ranks, const Product& operation, Layout::Map map) {
  if (operation.batch != 1 || !is_dense(operation.left, operation.rows, operation.depth) ||
      !is_dense(operation.right, operation.cols, operation.depth)) {
    return nullptr;
  }
  const Shape& left = operation.left.array->shape();
  const Shape& right = operation.right.array->shape();
  if (left.plane_cells() == operation.depth && left.height == right.height && left.width == right.width)
    return channel_products(ranks, operation);
  if (left == Shape{operation.rows, operation.depth} && operation.shape == Shape{operation.rows, 1})
    return matrix_times_vector(ranks, operation, map);
  return nullptr;
}

Recollection recall(Backend& backend, Ranks& ranks, const HopfieldRecall& operation) {
  const Shape& net = operation.net->shape();
  return recall_by_passes(backend, operation, [&](const ArrayPtr& state, const ArrayPtr& split_sums) {
    std::vector<double> sums = read_cells(*split_sums);
    return SplitArray::made(ranks, state->shape(), state->precision(), [&](const Rect& part, const Shape& shape) {
      std::shared_ptr<Array> next = ranks.local().allocate(shape, state->precision());
      for (Region row{.width = shape.width}; row.row < shape.height; ++row.row) {
        std::vector<double> factors;
        for (Region line = row; is_factored(net) && line.channel < net.channels; ++line.channel) {
          std::ranges::copy(read_cells(*part_of(operation.net), line), std::back_inserter(factors));
        }
        std::vector<double> spins = read_cells(*part_of(state), row);
        // A matrix has a sum for each cell of the whole image.
        const Index first_sum = is_factored(net) ? 0 : (part.top + row.row) * net.width + part.left;
        const RecallCells<double> pass{factors.data(),   shape.width,      net.channels,
                                       is_factored(net), &sums[first_sum], spins.data()};
        for (Index col = 0; col < shape.width; ++col) spins[col] = pass.spin(col);
        write_cells(*next, row, spins);
      }
      return next;
    });
  });
}

}  // namespace cnum::mpi
