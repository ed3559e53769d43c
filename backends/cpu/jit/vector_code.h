// The body of a generated loop: straight-line code on vectors, with each value assigned once. It knows no registers.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backends/ir/minivm.h"

namespace cnum::cpu::jit {

struct Target {
  int vector_bytes = 32;  // 32 is AVX2 with FMA, and 64 is AVX-512.
  int cell_bytes = 4;

  bool is_wide() const { return vector_bytes == 64; }
  bool is_single() const { return cell_bytes == 4; }
  int lanes() const { return vector_bytes / cell_bytes; }
  int registers() const { return is_wide() ? 32 : 16; }
  bool operator==(const Target&) const = default;
};

// A node's number.
using Vector = std::int32_t;

// In the order of their number of operands, which are called a to e. `at` holds a node's constants.
enum class Op : std::uint8_t {
  number,   // Entry at[0] of the table of numbers, in every lane.
  load,     // From view at[0], at[1] rows down and at[2] cells to the right.
  carried,  // VectorCode::carries[at[0]].

  store,  // To a place like that of a load.
  sqrt,
  floor,
  shift_left,  // By at[0] bits.
  shift_right,
  word_shift_right,  // Of each word of 32 bits.
  to_word,           // These two are only for floats, and take the word as signed.
  from_word,

  add,
  subtract,
  multiply,
  divide,
  min,  // These two give b if either is NaN.
  max,
  bit_and,
  bit_or,
  bit_xor,
  int_add,
  word_multiply,
  signed_min,  // These two and word_multiply take integers of 32 bits.
  unsigned_min,
  byte_products,  // In each 16 bits, the sum of a's unsigned bytes times b's signed ones.
  half_products,  // In each word, likewise of signed halves.
  cap,            // Only wide: the smaller size of the two, with a's sign.
  scale,          // Only wide: a 2^b.
  join,           // Only wide: a's lanes from at[0] on, and then b's.

  fma,   // a b + c, rounded once.
  fms,   // a b - c.
  fnma,  // c - a b.

  choose,  // c where a and b are in the Relation at[0], and else d.

  mend,  // a where b <= c. Elsewhere the cell function at[0] of d and e, lane by lane, which is slow.
};

constexpr int operand_count(Op op) {
  return op < Op::store ? 0 : op < Op::add ? 1 : op < Op::fma ? 2 : op < Op::choose ? 3 : op < Op::mend ? 4 : 5;
}

// With the numbers that x86 gives them. Only the last two hold for NaN.
enum class Relation : std::uint8_t { equal = 0, less = 17, less_equal = 18, unordered = 3, not_equal = 4 };

struct Node {
  Op op = Op::number;
  std::array<Vector, 5> operands{};
  std::array<std::int32_t, 3> at{};

  std::span<const Vector> inputs() const { return std::span(operands).first(operand_count(op)); }
  // Whether it can be had from memory at any time, and so is never computed or spilled.
  bool is_in_memory() const { return op == Op::number || op == Op::load; }
  bool operator==(const Node&) const = default;
};

struct NodeHash {
  std::size_t operator()(const Node& node) const;
};

// An entry of the table of numbers.
struct Number {
  bool is_parameter = false;
  std::int64_t value = 0;  // The parameter's number, or a cell's bits.

  bool operator==(const Number&) const = default;
};

struct VectorCode {
  // A register that passes from one round of the loop to the next.
  struct Carry {
    Vector first;  // Before a row's first round. It depends only on loads and numbers.
    Vector next;

    bool operator==(const Carry&) const = default;
  };

  Target target;
  int rows = 1;  // What a round covers.
  int vectors = 1;
  std::vector<Node> nodes;
  std::vector<Carry> carries;  // They move on in this order.

  bool operator==(const VectorCode&) const = default;
};

// Collects nodes, sharing those that are equal.
class VectorBuilder {
 public:
  // Numbers are added to `table`, which several loops may share.
  VectorBuilder(const Target& target, std::vector<Number>& table) : code{target}, table_(table) {}

  Vector add(const Node& node);
  template <class... Operands>
  Vector apply(Op op, Operands... operands) {
    return add({op, {operands...}});
  }
  Vector parameter(minivm::ParameterId id) { return number({true, id}); }
  Vector bits(std::int64_t pattern) { return number({false, pattern}); }
  Vector literal(double value) { return bits(bits_of(value)); }
  std::int64_t bits_of(double value) const;
  Vector choose(Vector a, Relation relation, Vector b, Vector then, Vector otherwise) {
    return add({Op::choose, {a, b, then, otherwise}, {static_cast<int>(relation)}});
  }

  // Says that the nodes from `first` on are several long chains, which should advance side by side.
  void interleave(Vector first);
  // In the order that was asked for.
  VectorCode ordered() const;

  VectorCode code;

 private:
  Vector number(const Number& number);

  std::vector<Number>& table_;
  std::vector<Vector> ranks_;  // Of each node. None is below those of its operands.
  std::unordered_map<Node, Vector, NodeHash> known_;
};

// Where each node is used in a round, in ascending order. A node with no use, unless it is a store, is not needed. The
// end of the round counts as the place nodes.size().
std::vector<std::vector<Vector>> uses_of(const VectorCode& code);

// The most values that wait in registers at one time, apart from numbers and carries; with loads that serve twice, if
// `with_loads`.
int pressure_of(const VectorCode& code, const std::vector<std::vector<Vector>>& uses, bool with_loads);

}  // namespace cnum::cpu::jit
