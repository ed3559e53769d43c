#include "backends/ir/terms.h"

#include <algorithm>

namespace cnum::terms {
namespace {

using minivm::Opcode;

Term sign(const Term& a) { return Term::apply(Opcode::sign, a); }
Term sin(const Term& a) { return Term::apply(Opcode::sin, a); }
Term cos(const Term& a) { return Term::apply(Opcode::cos, a); }
Term log(const Term& a) { return Term::apply(Opcode::log, a); }
Term hypot(const Term& a, const Term& b) { return Term::apply(Opcode::hypot, a, b); }

// A power of -1 comes with the factor 0, and would make that NaN where a is 0.
Term pow(const Term& a, const Term& b) {
  if (b.number() == 0 || b.number() == -1) return 1;
  return b.number() == 1 ? a : b.number() == 2 ? a * a : Term::apply(Opcode::power, a, b);
}

}  // namespace

Term Term::apply(Opcode opcode, const Term& a, const Term& b, const Term& c) {
  const Writer* writer = a.writer_ != nullptr ? a.writer_ : b.writer_ != nullptr ? b.writer_ : c.writer_;
  if (writer == nullptr) return minivm::apply(opcode, a.number_, b.number_, c.number_);
  const std::array operands{a, b, c};
  std::array<minivm::NodeId, 3> nodes{};
  for (int i = 0; i < operand_count(opcode); ++i) nodes[i] = operands[i].node(*writer);
  return {*writer, writer->nodes.apply(opcode, nodes[0], nodes[1], nodes[2])};
}

bool Term::is_truth() const {
  if (writer_ == nullptr) return false;
  const Opcode opcode = writer_->nodes.node(node_).opcode;
  return is_cell_function(opcode) && cell_function(opcode).gives_truth;
}

std::array<Term, 3> slopes_of(Opcode opcode, const Term& a, const Term& b, const Term& v) {
  switch (opcode) {
#define CNUM_SLOPES(opcode, spelling, operands, truth, formula, ...) \
  case Opcode::opcode:                                               \
    return {__VA_ARGS__};
    CNUM_CELL_FUNCTIONS(CNUM_SLOPES)  // NOLINT(bugprone-branch-clone)
#undef CNUM_SLOPES
    default:
      return {};
  }
}

bool has_slope(Opcode opcode, int operand) {
  static const auto table = [] {
    minivm::Builder builder;
    const Writer writer{builder, [&](double number) { return builder.constant(number); }};
    const Term any(writer, builder.input(0));
    std::array<std::array<bool, 3>, minivm::kCellFunctions.size()> rows{};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::ranges::transform(slopes_of(minivm::kCellFunctions[row].opcode, any, any, any), rows[row].begin(),
                             [](const Term& slope) { return slope.number() != 0; });
    }
    return rows;
  }();
  return table[&cell_function(opcode) - minivm::kCellFunctions.data()][operand];
}

}  // namespace cnum::terms
