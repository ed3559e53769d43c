// `ref` defines every result, so it is held against answers worked out without it.
#include "backends/ref/ref.h"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>

#include "backends/ir/minivm_builder.h"
#include "tests/backends/dice.h"

namespace cnum::test {
namespace {

using doctest::Approx;
using minivm::Opcode;
using Cells = std::vector<double>;
using Kind = Boundary::Kind;

Backend& ref() {
  static const std::unique_ptr<Backend> backend = make_ref_backend();
  return *backend;
}

ArrayPtr image(const Shape& shape, const Cells& cells) {
  return array_from(ref(), shape, Precision::f64, [next = cells.begin()]() mutable { return *next++; });
}

Gene gene_on(const Shape& shape, double step, Method method = Method::euler) {
  return {{shape, Precision::f64, {}, method, step}};
}

Cells state_after(const Gene& gene, int steps) { return read_cells(*ref().start(gene)->finish(steps, true).layers[0]); }

TEST_CASE("a neighbour outside the image follows the boundary") {
  minivm::Builder builder;
  const minivm::Program program = builder.extract(builder.neighbour(builder.input(0), -1, 2));
  const auto shifted = [&](Boundary boundary) {
    return read_cells(*ref().map({{2, 3}, Precision::f64, program, {image({2, 3}, {1, 2, 3, 4, 5, 6})}, boundary}));
  };
  CHECK(shifted({Kind::fixed, 9}) == Cells{9, 9, 9, 3, 9, 9});
  CHECK(shifted({Kind::zeroflux}) == Cells{3, 3, 2, 3, 3, 2});
  CHECK(shifted({Kind::nearest}) == Cells{3, 3, 3, 3, 3, 3});
  CHECK(shifted({Kind::periodic}) == Cells{6, 4, 5, 3, 1, 2});
}

TEST_CASE("two mirrors repeat the image endlessly") {
  const Cells padded{2, 1, 1, 2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1, 2, 3, 3, 2};  // np.pad([1, 2, 3], 8, "symmetric")
  for (int by = -8; by <= 8; ++by) {
    for (const Shape shape : {Shape{1, 3}, Shape{3, 1}}) {
      minivm::Builder builder;
      const minivm::Program program = builder.extract(builder.neighbour(builder.input(0), by, by));
      CHECK(read_cells(*ref().map({shape, Precision::f64, program, {image(shape, {1, 2, 3})}, {Kind::zeroflux}})) ==
            Cells(padded.begin() + 8 + by, padded.begin() + 11 + by));
    }
  }
}

TEST_CASE("a computed value goes on past the rim unless it is bounded") {
  minivm::Builder builder;
  const minivm::NodeId value = builder.apply(Opcode::add, builder.input(0), builder.apply(Opcode::col));
  const auto east_of = [&](minivm::NodeId node) {
    const minivm::Program program = builder.extract(builder.neighbour(node, 0, 1));
    return read_cells(*ref().map({{1, 2}, Precision::f64, program, {image({1, 2}, {10, 20})}, {Kind::fixed, 5}}));
  };
  CHECK(east_of(value) == Cells{21, 7});
  CHECK(east_of(builder.apply(Opcode::bounded, value)) == Cells{21, 5});
}

TEST_CASE("reductions cover all channels") {
  minivm::Builder builder;
  const Map map{{1, 2, 2}, Precision::f64, builder.extract(builder.input(0)), {image({1, 2, 2}, {3, -1, 8, 2})}};
  CHECK(ref().reduce(map, Reduction::sum) == 12);
  CHECK(ref().reduce(map, Reduction::min) == -1);
  CHECK(ref().reduce(map, Reduction::max) == 8);
}

TEST_CASE("noise has the mean and variance of its distribution") {
  const auto check = [](Noise::Distribution distribution, double mean, double variance) {
    const Cells cells = read_cells(*ref().noise({{200, 200}, Precision::f64, distribution, 7, 1, 2}));
    const auto count = static_cast<double>(cells.size());
    const double squares = std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.0);
    CHECK(std::accumulate(cells.begin(), cells.end(), 0.0) / count == Approx(mean).epsilon(0.02));
    CHECK(squares / count == Approx(variance + mean * mean).epsilon(0.02));
  };
  check(Noise::Distribution::uniform, 2, 4.0 / 12);
  check(Noise::Distribution::normal, 1, 4);
}

TEST_CASE("each method shrinks a decaying state by its own series for exp(-h)") {
  const double h = 0.5;
  const auto after_three_steps = [&](Method method) {
    Gene gene = gene_on({}, h, method);
    gene.start = 1.0;
    return Approx(state_after(gene, 3)[0]).epsilon(1e-14);
  };
  CHECK(after_three_steps(Method::euler) == std::pow(1 - h, 3));
  CHECK(after_three_steps(Method::heun) == std::pow(1 - h + h * h / 2, 3));
  CHECK(after_three_steps(Method::rk4) == std::pow(1 - h + h * h / 2 - h * h * h / 6 + h * h * h * h / 24, 3));
}

TEST_CASE("a step of 1 gives A * y + B * u + z + bias, where the mask allows") {
  Gene gene = gene_on({1, 3}, 1);
  gene.stepping.boundary.value = 2;
  gene.feedback = {{0, -1, 10}};
  gene.control = {{0, 1, 100}};
  gene.z = 0.5;
  gene.start = image({1, 3}, {-3, 0.5, 7});
  gene.input = image({1, 3}, {4, 5, 6});
  gene.bias = image({1, 3}, {1000, 2000, 3000});
  CHECK(state_after(gene, 1) == Cells{1520.5, 2590.5, 3205.5});
  gene.stepping.mask = image({1, 3}, {0, 1, -1});
  CHECK(state_after(gene, 1) == Cells{-3, 2590.5, 7});
  CHECK(read_cells(*ref().start(gene)->finish(0, false).output) == Cells{-1, 0.5, 1});
}

TEST_CASE("fixed-point steps round ties upward") {
  Gene gene = gene_on({1, 2}, 0.5);
  gene.bits = 2;
  gene.start = image({1, 2}, {0.7, -0.7});
  CHECK(state_after(gene, 0) == Cells{0.75, -0.75});
  CHECK(state_after(gene, 1) == Cells{0.5, -0.25});  // From 0.375 and -0.375.
}

TEST_CASE("a cell settles when it is slow, or saturated and held there") {
  const auto settled = [](double x, double z) {
    Gene gene = gene_on({}, 0.1);
    gene.start = x;
    gene.z = z;
    return ref().start(gene)->measure(ir::kSpeed, HUGE_VAL, Rect::of({})) < 0.01;
  };
  CHECK(settled(0.5, 0.505));
  CHECK_FALSE(settled(0.5, 0.52));
  CHECK(settled(-5, -1));
  CHECK_FALSE(settled(5, 0.9));
}

TEST_CASE("two layers turn as an oscillator does") {
  minivm::Builder builder;
  const std::array rates{builder.input(1), builder.apply(Opcode::negate, builder.input(0))};
  const Dynamics dynamics{
      {{}, Precision::f64, {}, Method::rk4, 0.01}, builder.extract(rates), {image({}, {0}), image({}, {1})}};
  const Run::Result result = ref().start(dynamics)->finish(100, true);
  CHECK(read_cells(*result.layers[0])[0] == Approx(std::sin(1.0)).epsilon(1e-9));
  CHECK(read_cells(*result.layers[1])[0] == Approx(std::cos(1.0)).epsilon(1e-9));
}

}  // namespace
}  // namespace cnum::test
