// Hopfield memories on `ref`, against worked answers and the textbook's full matrices.
#include <doctest/doctest.h>

#include <cmath>

#include "backends/base/error.h"
#include "backends/ref/ref.h"
#include "tests/backends/dice.h"

namespace cnum::test {
namespace {

using Rule = HopfieldTraining::Rule;
using Numbers = std::vector<double>;

ArrayPtr ref_array(const Shape& shape, const Numbers& cells, Precision precision = Precision::f64) {
  const std::shared_ptr<Array> array = make_ref_backend()->allocate(shape, precision);
  write_cells(*array, cells);
  return array;
}

Numbers random_spins(Dice& dice, Index count) {
  Numbers spins(count);
  for (double& spin : spins) spin = dice.pick({-1.0, 1.0});
  return spins;
}

// The sum of f f^T, with its diagonal.
Numbers outer_products(const Array& factors) {
  const Index n = factors.shape().plane_cells();
  const Numbers f = read_cells(factors);
  Numbers sum(n * n);
  for (Index cell = 0; cell < std::ssize(f); ++cell) {
    for (Index j = 0; j < n; ++j) sum[cell % n * n + j] += f[cell] * f[cell / n * n + j];
  }
  return sum;
}

bool nearly_equal(const Numbers& a, const Numbers& b) {
  return std::ranges::equal(a, b, [](double x, double y) { return std::abs(x - y) < 1e-12; });
}

TEST_CASE("Storkey's rule on three cells") {
  // After (1, 1, 1) each weight is 1/3. For (1, 1, -1), h_01 = h_10 = -1/3 and the other h are 1/3, so W_01 gains
  // (1 + 2/3) / 3, and W_02 and W_12 gain (-1 - 1/3 + 1/3) / 3.
  const ArrayPtr net =
      make_ref_backend()->perform(HopfieldTraining{Rule::storkey, ref_array({1, 3, 2}, {1, 1, 1, 1, 1, -1})});
  CHECK(to_string(net->shape()) == "(1, 3, 1, 3)");
  CHECK(nearly_equal(read_cells(*net), {0, 8.0 / 9, 0, 8.0 / 9, 0, 0, 0, 0, 0}));
}

TEST_CASE("Storkey's rule as it is written, with a sum for each weight") {
  constexpr Index kCells = 12;
  Dice dice(1);
  const Numbers patterns = random_spins(dice, 7 * kCells);
  Numbers w(kCells * kCells);
  for (auto x = patterns.begin(); x != patterns.end(); x += kCells) {
    const auto h = [&x, old = w](Index i, Index j) {
      double sum = 0;
      for (Index k = 0; k < kCells; ++k) sum += k == i || k == j ? 0 : old[i * kCells + k] * x[k];
      return sum;
    };
    for (Index i = 0; i < kCells; ++i) {
      for (Index j = 0; j < kCells; ++j) {
        if (i != j) w[i * kCells + j] += (x[i] * x[j] - x[i] * h(j, i) - h(i, j) * x[j]) / kCells;
      }
    }
  }
  CHECK(nearly_equal(
      read_cells(*make_ref_backend()->perform(HopfieldTraining{Rule::storkey, ref_array({3, 4, 7}, patterns)})), w));
}

TEST_CASE("the projection rule projects on the span of the patterns") {
  // (1, 1, 1) and (1, 1, -1) span the vectors whose first two cells are equal.
  const ArrayPtr patterns = ref_array({3, 1, 3}, {1, 1, 1, -1, -1, -1, 1, 1, -1});
  const ArrayPtr net = make_ref_backend()->perform(HopfieldTraining{Rule::projection, patterns});
  CHECK(net->shape() == Shape{3, 1, 2});
  CHECK(nearly_equal(outer_products(*net), {0.5, 0.5, 0, 0.5, 0.5, 0, 0, 0, 1}));
}

TEST_CASE("a field of 0 gives +1, though the weights were rounded") {
  // Two patterns differ in one cell alone, so its row of the projection is 0 off the diagonal.
  const std::unique_ptr<Backend> backend = make_ref_backend();
  Dice dice(2);
  for (Index cells = 5; cells < 40; ++cells) {
    Numbers pattern = random_spins(dice, cells);
    pattern.back() = -1;
    Numbers both = pattern;
    pattern.back() = 1;
    both.insert(both.end(), pattern.begin(), pattern.end());
    const ArrayPtr net =
        backend->perform(HopfieldTraining{Rule::projection, ref_array({1, cells, 2}, both, Precision::f32)});
    const ArrayPtr probe = ref_array({1, cells}, pattern, Precision::f32);
    CHECK(backend->recall({.net = net, .probe = probe}).ending == Recollection::Ending::fixed_point);
  }
}

TEST_CASE("factors recall as their matrix does") {
  const std::unique_ptr<Backend> backend = make_ref_backend();
  Dice dice(3);
  const Shape image{4, 5};
  for (Index count = 1; count < 12; ++count) {
    const ArrayPtr factors =
        backend->perform(HopfieldTraining{Rule::hebb, ref_array({4, 5, count}, random_spins(dice, 20 * count))});
    Numbers matrix = outer_products(*factors);
    for (Index i = 0; i < 20; ++i) matrix[i * 21] = 0;
    const ArrayPtr probe = ref_array(image, random_spins(dice, 20));
    for (const auto mode : {HopfieldRecall::Mode::synchronous, HopfieldRecall::Mode::asynchronous}) {
      const Recollection factored = backend->recall({mode, factors, probe, 50});
      const Recollection full = backend->recall({mode, ref_array(matrix_shape(image), matrix), probe, 50});
      CHECK(read_cells(*factored.state) == read_cells(*full.state));
      CHECK(factored.passes == full.passes);
    }
  }
}

TEST_CASE("a matrix may fill the memory, and not pass it") {
  check_room_for_matrix({2, 5, 9}, 24, 2400);
  CHECK_THROWS_WITH_AS(check_room_for_matrix({2, 5, 9}, 24, 2399), doctest::Contains("patterns of 3 x 3"), Error);
}

}  // namespace
}  // namespace cnum::test
