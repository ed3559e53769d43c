#include <doctest/doctest.h>

#include "backends/base/error.h"
#include "backends/ir/minivm_builder.h"

namespace cnum::minivm {
namespace {

std::vector<Opcode> opcodes_of(const Program& program) {
  std::vector<Opcode> opcodes;
  opcodes.reserve(program.nodes.size());
  for (const Node& node : program.nodes) opcodes.push_back(node.opcode);
  return opcodes;
}

TEST_CASE("cell functions follow the language where C++ has other habits") {
  CHECK(apply(Opcode::modulo, -7.0, 3.0) == 2);
  CHECK(apply(Opcode::modulo, 7.0, -3.0) == -2);
  CHECK(apply(Opcode::round, -2.5) == -3);
  CHECK(apply(Opcode::sign, 0.0) == 0);
  CHECK(apply(Opcode::bipolar, 0.0) == -1);
  CHECK(apply(Opcode::logical_not, -1.0) == 1);
  CHECK(apply(Opcode::logical_or, -1.0, 0.0) == 0);
  CHECK(apply(Opcode::select, -1.0, 2.0, 3.0) == 3);
}

TEST_CASE("min, max, sign and clamp pass on a NaN from any operand") {
  const double nan = std::nan("");
  for (const Opcode opcode : {Opcode::min, Opcode::max, Opcode::sign, Opcode::clamp}) {
    for (int place = 0; place < operand_count(opcode); ++place) {
      for (std::array operands : {std::array{0.0, 1.0, 2.0}, std::array{3.0, 1.0, 2.0}}) {
        operands[place] = nan;
        CHECK(std::isnan(apply(opcode, operands[0], operands[1], operands[2])));
      }
    }
  }
}

TEST_CASE("equal nodes are shared, but 0 and -0 are not equal") {
  Builder builder;
  const NodeId first = builder.apply(Opcode::add, builder.input(0), builder.constant(0.0));
  CHECK(builder.apply(Opcode::add, builder.input(0), builder.constant(0.0)) == first);
  CHECK(builder.apply(Opcode::add, builder.input(0), builder.constant(-0.0)) != first);
}

TEST_CASE("trivial stencils and squares are simplified") {
  Builder builder;
  const NodeId x = builder.input(0);
  CHECK(builder.neighbour(x, 0, 0) == x);
  CHECK(builder.stencil(x, {}) == builder.constant(0));
  CHECK(builder.apply(Opcode::power, x, builder.constant(2)) == builder.apply(Opcode::multiply, x, x));
}

TEST_CASE("a program holds only what its result needs") {
  Builder builder;
  builder.neighbour(builder.input(0), 5, 5);
  const Program program = builder.extract(builder.neighbour(builder.input(1), 0, 1));
  CHECK(opcodes_of(program) == std::vector{Opcode::input, Opcode::stencil});
  CHECK(program.nodes[0].index == 1);
  CHECK(program.nodes[1].operands[0] == 0);
  CHECK(program.stencils == std::vector<Stencil>{{{0, 1, kUnitWeight}}});
  CHECK(program.results == std::vector<NodeId>{1});
}

TEST_CASE("programs that differ only in their numbers have one graph") {
  const auto program = [](double gain, double weight) {
    Builder builder;
    const NodeId blurred = builder.stencil(builder.input(0), {{0, -1, weight}, {0, 1, weight}});
    return builder.extract(builder.apply(Opcode::multiply, blurred, builder.constant(gain)));
  };
  CHECK(static_cast<const Graph&>(program(3, 0.5)) == static_cast<const Graph&>(program(-7, 0.25)));
  CHECK(program(3, 0.5).parameters == Parameters{3, 0.5});
}

TEST_CASE("splicing and substituting replace inputs") {
  Builder builder;
  const auto formula = [&](NodeId x) { return builder.apply(Opcode::max, x, builder.neighbour(x, 1, 0)); };
  const NodeId x = builder.input(0);
  const NodeId other = builder.apply(Opcode::abs, builder.input(3));
  CHECK(builder.splice(builder.extract(formula(x)), {&other, 1}) == formula(other));
  const auto replacement = [&](NodeId id) { return id == x ? std::optional(other) : std::nullopt; };
  CHECK(builder.substitute(formula(x), replacement) == formula(other));
}

TEST_CASE("nested stencils add their reaches") {
  Builder builder;
  const NodeId inner = builder.stencil(builder.input(0), {{-1, 0, 1}, {0, 2, 1}});
  CHECK(reach_of(builder.extract(builder.neighbour(inner, -3, -1))) == Margin{4, 0, 1, 2});
}

TEST_CASE("only an input may be needed past the margin's limit") {
  Builder builder;
  const NodeId computed = builder.apply(Opcode::abs, builder.input(0));
  CHECK_NOTHROW(builder.extract(builder.neighbour(computed, kMaxMargin, 0)));
  CHECK_THROWS_AS(builder.extract(builder.neighbour(computed, kMaxMargin + 1, 0)), Error);
  CHECK_NOTHROW(builder.extract(builder.neighbour(builder.input(0), 5000, 0)));
}

}  // namespace
}  // namespace cnum::minivm
