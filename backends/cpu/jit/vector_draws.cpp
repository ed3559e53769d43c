#include "backends/cpu/jit/vector_draws.h"

namespace cnum::cpu::jit {
namespace {

// In a lane of 64 bits the word is the lower half, and the upper may hold anything.
class Draws {
 public:
  explicit Draws(VectorBuilder& builder) : b_(builder), is_single_(builder.code.target.is_single()) {}

  Vector hash(Vector cell, Vector key, Vector other_key) {
    const Vector place =
        b_.apply(Op::int_add, word_of(cell), b_.add({Op::shift_left, {word_of(key)}, {draws::kKeyShift}}));
    const Vector keyed = b_.apply(Op::bit_xor, times(place, draws::kFirst), times(word_of(other_key), draws::kSpread));
    return times(folded(times(folded(keyed), draws::kSecond)), draws::kThird);
  }

  Vector shifted(Vector word, int bits) { return b_.add({Op::word_shift_right, {word}, {bits}}); }

  // The word is taken as signed.
  Vector number_of(Vector word) {
    if (is_single_) return b_.apply(Op::from_word, word);
    const Vector low = b_.apply(Op::bit_and, word, b_.bits(0xffff'ffff));
    const Vector offset = b_.literal(0x1p52 + 0x1p31);
    return b_.apply(Op::subtract, b_.apply(Op::bit_xor, low, offset), offset);
  }

  Vector weighed_bytes(Vector word) {
    return b_.apply(Op::half_products, b_.apply(Op::byte_products, word, number(draws::kByteWeights)),
                    number(0x1'0001));
  }

 private:
  Vector word_of(Vector a) { return is_single_ ? b_.apply(Op::to_word, a) : b_.apply(Op::add, a, b_.literal(0x1p52)); }
  Vector folded(Vector word) { return b_.apply(Op::bit_xor, word, shifted(word, draws::kFold)); }

  Vector times(Vector word, unsigned factor) { return b_.apply(Op::word_multiply, word, number(factor)); }

  // Both halves of a long lane hold it, however it is broadcast.
  Vector number(std::uint64_t word) { return b_.bits(static_cast<std::int64_t>(word << 32 | word)); }

  VectorBuilder& b_;
  bool is_single_;
};

}  // namespace

Vector uniform_of(VectorBuilder& builder, Vector cell, Vector key, Vector other_key) {
  Draws draws(builder);
  const Vector whole = draws.number_of(draws.shifted(draws.hash(cell, key, other_key), 1));
  return builder.apply(Op::min, builder.apply(Op::multiply, whole, builder.literal(0x1p-31)),
                       builder.literal(draws::kBelowOne));
}

Vector normal_of(VectorBuilder& builder, Vector cell, Vector key, Vector other_key) {
  Draws draws(builder);
  const Vector sum = draws.number_of(draws.weighed_bytes(draws.hash(cell, key, other_key)));
  const Vector room = builder.apply(Op::fnma, sum, sum, builder.literal(draws::kEdge));
  const Vector tail = builder.apply(Op::divide, builder.literal(draws::kPole), room);
  return builder.apply(Op::multiply, sum, builder.apply(Op::add, tail, builder.literal(draws::kLine)));
}

}  // namespace cnum::cpu::jit
