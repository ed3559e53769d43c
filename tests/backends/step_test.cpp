// Steps that no pass makes, on every back end, against answers in closed form.
#include <doctest/doctest.h>

#include "backends/ir/minivm_builder.h"
#include "backends/ref/ref.h"
#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

using minivm::NodeId;
using minivm::Opcode;

constexpr Shape kShape{23, 150};

// a <- a + n * col and b <- b[0,1], where n is the step's number and the image is periodic.
ir::Step counting_step() {
  enum Fields : ir::FieldId { kA, kB, kColumn };
  ir::Step step{kShape, Precision::f64, {Boundary::Kind::periodic}, 2, 3};
  step.first_varying = 2;
  step.varying = 1;
  minivm::GraphBuilder builder;
  step.setup.push_back({{builder.graph(std::array{builder.apply(Opcode::col)})}, kColumn, true});
  const NodeId gain = builder.apply(Opcode::multiply, builder.parameter(step.first_varying), builder.input(kColumn));
  const std::array next{builder.apply(Opcode::add, builder.input(kA), gain),
                        builder.neighbour(builder.input(kB), 0, 1)};
  step.stages.push_back({{builder.graph(next), {kA, kB, kColumn}}, {kA, kB}});
  step.measures.push_back({{builder.graph(std::array{builder.input(0)}), {kA}}, step.one});
  return step;
}

void check_counting(Backend& backend) {
  const Plan plan = backend.plan(std::make_shared<ir::Step>(counting_step()));
  for (const double first : {0.0, 100.0}) {
    double cell = 0;
    const ArrayPtr places = array_from(backend, kShape, Precision::f64, [&] { return cell++; });
    const std::unique_ptr<Run> run = plan({places, places}, {0, 1, -1});
    run->follow({2, 1, [=](std::int64_t step, std::span<double> n) { n[0] = first + static_cast<double>(step); }});
    run->advance(3);
    CHECK(run->measure(0, HUGE_VAL, {.bottom = 1, .right = 3}) == 2 + 2 * (3 * first + 3));
    const Run::Result result = run->finish(37, true);
    std::vector<double> a;
    std::vector<double> b;
    for (Index i = 0; i < kShape.cells(); ++i) {
      const Index col = i % kShape.width;
      a.push_back(static_cast<double>(i) + static_cast<double>(col) * (40 * first + 780));  // 0 + 1 + ... + 39.
      b.push_back(static_cast<double>(i - col + (col + 40) % kShape.width));
    }
    CHECK(read_cells(*result.layers[0]) == a);
    CHECK(read_cells(*result.layers[1]) == b);
  }
}

TEST_CASE("a stage knows the step's number and the cell's place, and writes several results at once") {
  check_counting(*make_ref_backend());
  for (const Subject& subject : subjects()) {
    INFO(subject.name);
    check_counting(*subject.backend);
  }
}

}  // namespace
}  // namespace cnum::test
