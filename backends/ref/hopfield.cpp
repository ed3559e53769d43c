#include "backends/ref/hopfield.h"

#include <cmath>
#include <numeric>

#include "backends/ref/grid.h"

namespace cnum::ref {
namespace {

using Vector = std::vector<double>;

const Vector& vector_of(const ArrayPtr& array, Index channel) { return channel_of(array, channel).cells(); }

double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

ArrayPtr storkey_net(const ArrayPtr& patterns) {
  const Shape& shape = patterns->shape();
  check_room_for_matrix(shape, 2 * sizeof(double), physical_memory_bytes());
  const Index n = shape.plane_cells();
  Grid w(n, n);
  for (Index pattern = 0; pattern < shape.channels; ++pattern) {
    const Vector& x = vector_of(patterns, pattern);
    Vector field(n);
    for (Index i = 0; i < n; ++i) {
      for (Index k = 0; k < n; ++k) field[i] += w.at(i, k) * x[k];
    }
    const auto h = [&](Index i, Index j) { return field[i] - w.at(i, j) * x[j]; };  // W_ii is 0 already.
    w = Grid::of(n, n, [&](Index i, Index j) {
      return i == j ? 0 : w.at(i, j) + (x[i] * x[j] - (x[i] * h(j, i) + h(i, j) * x[j])) / static_cast<double>(n);
    });
  }
  return array_of_cells(matrix_shape(shape), patterns->precision(), [&](Index cell) { return w.cells()[cell]; });
}

ArrayPtr projection_net(const ArrayPtr& patterns) {
  Shape shape = patterns->shape();
  const Index n = shape.plane_cells();
  const MemoryClaim claim(shape.cells() * sizeof(double), shape);
  std::vector<Vector> basis;
  for (Index pattern = 0; pattern < shape.channels; ++pattern) {
    Vector rest = vector_of(patterns, pattern);
    // The second round takes out what rounding left in the first.
    for (int round = 0; round < 2; ++round) {
      for (const Vector& unit : basis) {
        const double along = dot(unit, rest);
        for (Index i = 0; i < n; ++i) rest[i] -= along * unit[i];
      }
    }
    const double length = std::sqrt(dot(rest, rest));
    if (length * length < kLeastNewShare * static_cast<double>(n)) continue;
    for (double& cell : rest) cell /= length;
    basis.push_back(std::move(rest));
  }
  shape.channels = std::ssize(basis);
  return array_of_cells(shape, patterns->precision(), [&](Index cell) { return basis[cell / n][cell % n]; });
}

Vector pass_with_matrix(const ArrayPtr& w, const Vector& x, bool asynchronous) {
  Vector next = x;
  for (Index i = 0; i < std::ssize(x); ++i) next[i] = spin_for(dot(vector_of(w, i), asynchronous ? next : x));
  return next;
}

// The sum over j other than i of W_ij x_j is the sum over k of f_ki (f_k . x - f_ki x_i).
Vector pass_with_factors(const ArrayPtr& factors, const Vector& x, bool asynchronous) {
  std::vector<const double*> f;
  Vector overlaps;
  for (Index k = 0; k < factors->shape().channels; ++k) {
    f.push_back(vector_of(factors, k).data());
    overlaps.push_back(dot(vector_of(factors, k), x));
  }
  Vector next(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    double field = 0;
    for (std::size_t k = 0; k < f.size(); ++k) field += f[k][i] * (overlaps[k] - f[k][i] * x[i]);
    next[i] = spin_for(field);
    if (!asynchronous) continue;
    for (std::size_t k = 0; k < f.size(); ++k) overlaps[k] += f[k][i] * (next[i] - x[i]);
  }
  return next;
}

}  // namespace

ArrayPtr perform(const HopfieldTraining& operation) {
  if (operation.rule == HopfieldTraining::Rule::hebb) return operation.patterns;
  return (operation.rule == HopfieldTraining::Rule::storkey ? storkey_net : projection_net)(operation.patterns);
}

Recollection recall(const HopfieldRecall& operation) {
  const auto pass = is_factored(operation.net->shape()) ? pass_with_factors : pass_with_matrix;
  Recollection result;
  Vector x = vector_of(operation.probe, 0);
  Vector before;
  while (result.passes < operation.limit && result.ending == Recollection::Ending::limit) {
    Vector next = pass(operation.net, x, operation.mode == HopfieldRecall::Mode::asynchronous);
    ++result.passes;
    if (next == before) result.ending = Recollection::Ending::cycle_of_two;
    if (next == x) result.ending = Recollection::Ending::fixed_point;
    before = std::exchange(x, std::move(next));
  }
  result.state =
      array_of_cells(operation.probe->shape(), operation.probe->precision(), [&](Index cell) { return x[cell]; });
  return result;
}

}  // namespace cnum::ref
