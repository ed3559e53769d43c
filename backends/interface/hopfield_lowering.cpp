#include "backends/interface/hopfield_lowering.h"

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "backends/base/host_memory.h"
#include "backends/base/interrupts.h"
#include "backends/ir/minivm_builder.h"

namespace cnum {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// The cells of `source` from `first` on, in another shape and precision.
ArrayPtr cells_from(Backend& backend, const ArrayPtr& source, Index first, const Shape& shape, Precision precision) {
  return backend.perform(Rearrangement{shape, precision, {{source, {shape.cells()}, {first, {1}}, {0, {1}}}}});
}

// Gram and Schmidt on the patterns' inner products alone: a row for each vector of the basis, with the share of each
// pattern in it. This way squares the condition number, which the long doubles make up for.
std::vector<double> basis_recipes(const std::vector<double>& products, Index count, Index cells) {
  std::vector<std::vector<long double>> recipes;
  for (Index k = 0; k < count && std::ssize(recipes) < cells; ++k) {
    std::vector<long double> recipe(k + 1);
    recipe[k] = 1;
    long double outside = products[k * count + k];  // The squared length of what the basis leaves of the pattern.
    for (const std::vector<long double>& earlier : recipes) {
      const long double along = std::inner_product(earlier.begin(), earlier.end(), products.begin() + k * count, 0.0L);
      outside -= along * along;
      for (std::size_t j = 0; j < earlier.size(); ++j) recipe[j] -= along * earlier[j];
    }
    if (outside < kLeastNewShare * static_cast<double>(cells)) continue;
    for (long double& share : recipe) share /= std::sqrt(outside);
    recipes.push_back(std::move(recipe));
  }
  std::vector<double> table;
  for (std::vector<long double>& recipe : recipes) {
    recipe.resize(count);
    table.insert(table.end(), recipe.begin(), recipe.end());
  }
  return table;
}

ArrayPtr projection_factors(Backend& backend, const ArrayPtr& patterns) {
  Shape shape = patterns->shape();
  const Index count = shape.channels;
  const Index cells = shape.plane_cells();
  const MemoryClaim on_the_host(count * count * (2 * sizeof(double) + sizeof(long double)), {count, count});
  const std::vector<double> table =
      basis_recipes(read_cells(*inner_products(backend, patterns, patterns, cells)), count, cells);
  shape.channels = std::ssize(table) / count;
  const std::shared_ptr<Array> recipes = backend.allocate({shape.channels, count}, Precision::f64);
  write_cells(*recipes, table);
  // In doubles, as the shares of similar patterns nearly cancel.
  const ArrayPtr basis = backend.perform(Product{.shape = shape,
                                                 .precision = Precision::f64,
                                                 .rows = shape.channels,
                                                 .cols = cells,
                                                 .depth = count,
                                                 .left = {.array = recipes, .stride = count},
                                                 .right = {.array = patterns, .stride = 1, .depth_stride = cells}});
  return cells_from(backend, basis, 0, shape, patterns->precision());
}

// a b^T + b a^T, for two columns.
ArrayPtr symmetric_product(Backend& backend, const ArrayPtr& a, const ArrayPtr& b) {
  const Index cells = a->shape().cells();
  const auto pair = [&](const ArrayPtr& first, const ArrayPtr& second) -> Product::Factor {
    const Rearrangement rows{
        {2, cells}, Precision::f64, {{first, {cells}, {0, {1}}, {0, {1}}}, {second, {cells}, {0, {1}}, {cells, {1}}}}};
    return {.array = backend.perform(rows), .stride = 1, .depth_stride = cells};
  };
  return backend.perform(Product{.shape = {cells, cells},
                                 .precision = Precision::f64,
                                 .rows = cells,
                                 .cols = cells,
                                 .depth = 2,
                                 .left = pair(a, b),
                                 .right = pair(b, a)});
}

// With h = W x, h_ij is h_i - W_ij x_j. So Storkey's step is W <- (1 + 2 / N) W + x g^T + g x^T off the diagonal,
// where g = (x / 2 - h) / N.
ArrayPtr storkey_matrix(Backend& backend, const ArrayPtr& patterns) {
  const Shape& shape = patterns->shape();
  check_room_for_matrix(shape, 3 * sizeof(double),
                        backend.memory_bytes());  // The old matrix, its change and the new one.
  const Index cells = shape.plane_cells();
  const Shape column{cells, 1};
  const Shape square{cells, cells};

  minivm::Builder builder;
  const auto scaled = [&](double factor, NodeId node) {
    return builder.apply(Opcode::multiply, builder.constant(factor), node);
  };
  const double rate = 1 / static_cast<double>(cells);
  const NodeId first = builder.input(0);
  const NodeId second = builder.input(1);
  const NodeId zero = builder.constant(0);
  const minivm::Program g_of_x_and_h =
      builder.extract(scaled(rate, builder.apply(Opcode::subtract, scaled(0.5, first), second)));
  const NodeId on_diagonal = builder.apply(Opcode::equal, builder.apply(Opcode::row), builder.apply(Opcode::col));
  const minivm::Program step = builder.extract(builder.apply(
      Opcode::select, on_diagonal, zero, builder.apply(Opcode::add, scaled(1 + 2 * rate, first), second)));

  ArrayPtr weights = backend.map({square, Precision::f64, builder.extract(zero)});
  for (Index k = 0; k < shape.channels; ++k) {
    const ArrayPtr x = cells_from(backend, patterns, k * cells, column, Precision::f64);
    const ArrayPtr h = inner_products(backend, weights, x, cells);
    const ArrayPtr g = backend.map({column, Precision::f64, g_of_x_and_h, {x, h}});
    weights = backend.map({square, Precision::f64, step, {weights, symmetric_product(backend, x, g)}});
  }
  return cells_from(backend, weights, 0, matrix_shape(shape), patterns->precision());
}

bool same_cells(Backend& backend, const ArrayPtr& a, const ArrayPtr& b) {
  minivm::Builder builder;
  const NodeId first = builder.input(0);
  const NodeId differs = builder.apply(Opcode::not_equal, first, builder.input(1));
  return backend.reduce({a->shape(), a->precision(), builder.extract(differs), {a, b}}, Reduction::max) == 0;
}

}  // namespace

ArrayPtr inner_products(Backend& backend, const ArrayPtr& left, const ArrayPtr& right, Index depth) {
  const Shape shape{left->shape().cells() / depth, right->shape().cells() / depth};
  return backend.perform(Product{.shape = shape,
                                 .precision = Precision::f64,
                                 .rows = shape.height,
                                 .cols = shape.width,
                                 .depth = depth,
                                 .left = {.array = left, .stride = depth},
                                 .right = {.array = right, .stride = depth}});
}

ArrayPtr train_by_products(Backend& backend, const HopfieldTraining& training) {
  if (training.rule == HopfieldTraining::Rule::hebb) return training.patterns;
  if (training.rule == HopfieldTraining::Rule::projection) return projection_factors(backend, training.patterns);
  return storkey_matrix(backend, training.patterns);
}

Recollection recall_by_passes(Backend& backend, const HopfieldRecall& recall, const RecallPass& pass) {
  ArrayPtr state = recall.probe;
  ArrayPtr before;
  for (std::int64_t passes = 1; passes <= recall.limit; ++passes) {
    check_interrupt();
    ArrayPtr next = pass(state, inner_products(backend, recall.net, state, state->shape().cells()));
    if (same_cells(backend, next, state)) return {next, passes, Recollection::Ending::fixed_point};
    if (before && same_cells(backend, next, before)) return {next, passes, Recollection::Ending::cycle_of_two};
    before = std::exchange(state, std::move(next));
  }
  return {state, recall.limit, Recollection::Ending::limit};
}

}  // namespace cnum
