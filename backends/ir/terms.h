// MiniVM's cell functions, written as C++ expressions. Work on numbers alone is done at once.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "backends/ir/minivm_builder.h"

namespace cnum::terms {

// Where terms put their nodes.
struct Writer {
  minivm::GraphBuilder& nodes;
  std::function<minivm::NodeId(double)> constant;
};

// A number, or a node of a Writer that outlives it.
class Term {
 public:
  Term(double number = 0) : number_(number) {}  // NOLINT(google-explicit-constructor): so that 1 - a is a Term.
  Term(const Writer& writer, minivm::NodeId node) : writer_(&writer), node_(node) {}

  static Term apply(minivm::Opcode opcode, const Term& a, const Term& b = 0, const Term& c = 0);

  std::optional<double> number() const { return writer_ == nullptr ? std::optional(number_) : std::nullopt; }
  minivm::NodeId node(const Writer& writer) const { return writer_ == nullptr ? writer.constant(number_) : node_; }
  // Then a product with it is better made as a choice.
  bool is_truth() const;

 private:
  double number_ = 0;
  const Writer* writer_ = nullptr;
  minivm::NodeId node_ = 0;
};

inline Term operator-(const Term& a) { return Term::apply(minivm::Opcode::negate, a); }
inline Term operator!(const Term& a) { return Term::apply(minivm::Opcode::logical_not, a); }
inline Term operator+(const Term& a, const Term& b) { return Term::apply(minivm::Opcode::add, a, b); }
inline Term operator-(const Term& a, const Term& b) { return Term::apply(minivm::Opcode::subtract, a, b); }
inline Term operator*(const Term& a, const Term& b) { return Term::apply(minivm::Opcode::multiply, a, b); }
inline Term operator/(const Term& a, const Term& b) { return Term::apply(minivm::Opcode::divide, a, b); }
inline Term operator==(const Term& a, const Term& b) { return Term::apply(minivm::Opcode::equal, a, b); }
inline Term operator!=(const Term& a, const Term& b) { return Term::apply(minivm::Opcode::not_equal, a, b); }
inline Term operator>(const Term& a, const Term& b) { return Term::apply(minivm::Opcode::greater, a, b); }
inline Term operator&&(const Term& a, const Term& b) { return Term::apply(minivm::Opcode::logical_and, a, b); }
inline Term choose(const Term& a, const Term& b, const Term& c) { return Term::apply(minivm::Opcode::select, a, b, c); }

// By each operand of a cell function, whose value is v. No slope needs the third operand itself.
std::array<Term, 3> slopes_of(minivm::Opcode opcode, const Term& a, const Term& b, const Term& v);
// Whether that slope of a cell function is ever other than 0.
bool has_slope(minivm::Opcode opcode, int operand);

}  // namespace cnum::terms
