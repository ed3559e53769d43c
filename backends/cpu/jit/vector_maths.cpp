#include "backends/cpu/jit/vector_maths.h"

#include <cfloat>
#include <functional>
#include <numbers>

#include "backends/cpu/jit/vector_draws.h"

namespace cnum::cpu::jit {
namespace {

using minivm::Opcode;

// Each public member has the name of its opcode, so a missing one does not compile. The transcendental functions
// reduce their argument to a short interval, and sum Taylor's series there until its terms are below a rounding.
class Maths {
 public:
  explicit Maths(VectorBuilder& builder) : b_(builder), is_single_(builder.code.target.is_single()) {}

  Vector negate(Vector a) { return b_.apply(Op::bit_xor, a, all(-0.0)); }
  Vector abs(Vector a) { return b_.apply(Op::bit_and, a, b_.bits(~b_.bits_of(-0.0))); }
  Vector sat(Vector a) { return between(a, -1, 1); }
  Vector sign(Vector a) {
    const Vector other = b_.choose(a, Relation::equal, all(0), all(0), a);
    return select(a, all(1), b_.choose(a, Relation::less, all(0), all(-1), other));
  }
  Vector sqrt(Vector a) { return b_.apply(Op::sqrt, a); }
  Vector floor(Vector a) { return b_.apply(Op::floor, a); }
  Vector round(Vector a) {
    const Vector whole = floor(abs(a));
    return with_sign_of(a, add(whole, less_equal(all(0.5), subtract(abs(a), whole))));
  }
  Vector bipolar(Vector a) { return select(a, all(1), all(-1)); }
  Vector logical_not(Vector a) { return select(a, all(0), all(1)); }
  Vector add(Vector a, Vector b) { return b_.apply(Op::add, a, b); }
  Vector subtract(Vector a, Vector b) { return b_.apply(Op::subtract, a, b); }
  Vector multiply(Vector a, Vector b) { return b_.apply(Op::multiply, a, b); }
  Vector divide(Vector a, Vector b) { return b_.apply(Op::divide, a, b); }
  Vector min(Vector a, Vector b) { return b_.choose(a, Relation::unordered, a, a, b_.apply(Op::min, a, b)); }
  Vector max(Vector a, Vector b) { return b_.choose(a, Relation::unordered, a, a, b_.apply(Op::max, a, b)); }
  Vector less(Vector a, Vector b) { return truth(a, Relation::less, b); }
  Vector less_equal(Vector a, Vector b) { return truth(a, Relation::less_equal, b); }
  Vector greater(Vector a, Vector b) { return truth(b, Relation::less, a); }
  Vector greater_equal(Vector a, Vector b) { return truth(b, Relation::less_equal, a); }
  Vector equal(Vector a, Vector b) { return truth(a, Relation::equal, b); }
  Vector not_equal(Vector a, Vector b) { return truth(a, Relation::not_equal, b); }
  Vector logical_and(Vector a, Vector b) { return select(a, select(b, all(1), all(0)), all(0)); }
  Vector logical_or(Vector a, Vector b) { return select(a, all(1), select(b, all(1), all(0))); }
  Vector clamp(Vector a, Vector low, Vector high) {
    const Vector within = b_.choose(a, Relation::less, low, low, b_.apply(Op::min, high, a));
    return b_.choose(low, Relation::unordered, high, all(NAN), within);
  }

  // A condition that is a comparison is not made into 1 or 0 first.
  Vector select(Vector a, Vector b, Vector c) {
    const Vector one = all(1);
    const Vector zero = all(0);
    Node condition = b_.code.nodes[a];
    if (condition.op != Op::choose ||
        std::minmax(condition.operands[2], condition.operands[3]) != std::minmax(one, zero))
      return b_.choose(zero, Relation::less, a, b, c);
    for (Vector& arm : std::span(condition.operands).subspan(2, 2)) arm = arm == one ? b : c;
    return b_.add(condition);
  }

  Vector exp(Vector a) {
    const auto [shifted, whole, less_one] = reduced_exp(between(a, is_single_ ? -105 : -746, is_single_ ? 89 : 710));
    const Vector rest = add(less_one, all(1));
    if (b_.code.target.is_wide()) return b_.apply(Op::scale, rest, whole);
    // In two halves, as the power of two may be out of range where the product is not.
    const Vector half = fma(whole, all(0.5), exponent_shift());
    const Vector other_half = add(subtract(whole, subtract(half, exponent_shift())), exponent_shift());
    return multiply(multiply(rest, power_of_two(half)), power_of_two(other_half));
  }

  Vector sigmoid(Vector a) { return divide(all(1), add(all(1), exp(negate(a)))); }

  // e / (e + 2), where e = exp(2 |a|) - 1 is found with no cancellation.
  Vector tanh(Vector a) {
    const Vector size = b_.apply(Op::min, all(20), abs(a));
    const auto [shifted, whole, less_one] = reduced_exp(add(size, size));
    const Vector e = fma(power_of_two(shifted), less_one, subtract(power_of_two(shifted), all(1)));
    return with_sign_of(a, divide(e, add(e, all(2))));
  }

  // a = 2^e m, with m from sqrt(1/2) to sqrt(2); and log(m) = 2 atanh((m - 1) / (m + 1)).
  Vector log(Vector a) {
    const std::int64_t least = b_.bits_of(std::sqrt(0.5));
    const Vector moved = b_.apply(Op::int_add, a, b_.bits(b_.bits_of(1) - least));
    const Vector fraction = b_.apply(Op::bit_and, moved, b_.bits((std::int64_t{1} << fraction_bits()) - 1));
    const Vector m = b_.apply(Op::int_add, fraction, b_.bits(least));
    const double unit = std::ldexp(1, fraction_bits());
    const Vector biased = b_.add({Op::shift_right, {moved}, {fraction_bits()}});
    const Vector e = subtract(b_.apply(Op::bit_or, biased, all(unit)), all(unit + bias()));
    const Vector s = divide(subtract(m, all(1)), add(m, all(1)));
    const Vector square = multiply(s, s);
    const Vector tail = series(square, is_single_ ? 4 : 10, [](int i) { return 2.0 / (2 * i + 3); });
    const Vector value = fma(e, all(std::numbers::ln2), fma(multiply(s, square), tail, add(s, s)));
    const Vector usual = between(a, is_single_ ? FLT_MIN : DBL_MIN, largest());
    return mended(value, abs(subtract(usual, a)), all(0), Opcode::log, a, a);
  }

  Vector sin(Vector a) {
    const Vector shifted = fma(a, all(std::numbers::inv_pi), all(whole_shift()));
    return sine_past(subtract(shifted, all(whole_shift())), shifted, Opcode::sin, a);
  }

  // With k half turns rounded from a / pi + 1/2, cos(a) = (-1)^k sin(a - (k - 1/2) pi).
  Vector cos(Vector a) {
    const Vector shifted = add(fma(a, all(std::numbers::inv_pi), all(0.5)), all(whole_shift()));
    const Vector value = sine_past(subtract(subtract(shifted, all(whole_shift())), all(0.5)), shifted, Opcode::cos, a);
    return b_.choose(a, Relation::equal, all(0), all(1), value);
  }

  // a - floor(a / b) b is right if it lies between 0 and b, as the product is not rounded.
  Vector modulo(Vector a, Vector b) {
    const Vector quotient = floor(divide(a, b));
    const Vector rest = b_.apply(Op::fnma, quotient, b, a);
    const Vector along = b_.apply(Op::bit_xor, rest, b_.apply(Op::bit_and, b, all(-0.0)));
    const Vector size = b_.choose(along, Relation::less, abs(b), abs(quotient), all(NAN));
    const Vector value = b_.choose(rest, Relation::equal, all(0), with_sign_of(a, all(0)), rest);
    return mended(value, b_.choose(all(0), Relation::less_equal, along, size, all(NAN)),
                  all(std::ldexp(0.25, fraction_bits())), Opcode::modulo, a, b);
  }

  // Whole exponents up to 7 by squaring.
  Vector power(Vector a, Vector b) {
    const Vector square = multiply(a, a);
    const std::array factors{a, square, multiply(square, square)};
    Vector value = all(1);
    Vector rest = b;
    for (int bit = 2; bit >= 0; --bit) {
      const Vector exponent = all(1 << bit);
      value = b_.choose(exponent, Relation::less_equal, rest, multiply(value, factors[bit]), value);
      rest = b_.choose(exponent, Relation::less_equal, rest, subtract(rest, exponent), rest);
    }
    return mended(value, abs(rest), all(0), Opcode::power, a, b);
  }

  // Past tan(pi / 8), atan(s / l) = pi / 4 + atan((s - l) / (s + l)).
  Vector atan2(Vector a, Vector b) {
    const Vector smaller = b_.apply(Op::min, abs(a), abs(b));
    const Vector larger = b_.apply(Op::max, abs(a), abs(b));
    const Vector sum = add(abs(a), abs(b));
    const Vector edge = multiply(smaller, all(1 + std::numbers::sqrt2));
    const auto past_edge = [&](Vector then, Vector otherwise) {
      return b_.choose(larger, Relation::less, edge, then, otherwise);
    };
    const Vector ratio =
        select(sum, divide(past_edge(subtract(smaller, larger), smaller), past_edge(sum, larger)), all(0));
    const Vector factor = series(multiply(ratio, ratio), is_single_ ? 9 : 20,
                                 [](int i) { return (i % 2 == 0 ? 1.0 : -1.0) / (2 * i + 1); });
    Vector angle = fma(ratio, factor, past_edge(all(std::numbers::pi / 4), all(0)));
    angle = b_.choose(abs(b), Relation::less, abs(a), subtract(all(std::numbers::pi / 2), angle), angle);
    angle = select(with_sign_of(b, all(1)), angle, subtract(all(std::numbers::pi), angle));
    return mended(with_sign_of(a, angle), sum, all(largest() / 4), Opcode::atan2, a, b);
  }

  // The sum of squares serves unless it has left the normal numbers.
  Vector hypot(Vector a, Vector b) {
    const Vector square = fma(a, a, multiply(b, b));
    const Vector least = all(is_single_ ? FLT_MIN / FLT_EPSILON : DBL_MIN / DBL_EPSILON);
    const Vector if_small = select(add(abs(a), abs(b)), all(NAN), all(0));
    const Vector doubt = b_.choose(square, Relation::less, least, if_small, square);
    return mended(sqrt(square), doubt, all(largest()), Opcode::hypot, a, b);
  }

  Vector uniform(Vector a, Vector b, Vector c) { return uniform_of(b_, a, b, c); }
  Vector normal(Vector a, Vector b, Vector c) { return normal_of(b_, a, b, c); }

  Vector simple_power(Vector a, double exponent) {
    const double size = std::abs(exponent);
    const bool has_half = size != std::floor(size);
    const Vector base = exponent < 0 ? divide(all(1), a) : a;
    Vector value = has_half ? sqrt(abs(base)) : all(1);
    Vector factor = base;
    for (auto rest = static_cast<unsigned>(size); rest > 0; rest /= 2, factor = multiply(factor, factor)) {
      if (rest % 2 == 1) value = value == all(1) ? factor : multiply(value, factor);
    }
    if (!has_half && exponent >= 0) return value;
    // What is left to the definition: the root of a negative number, and an inverse that overflows.
    const Vector doubt = has_half ? b_.choose(a, Relation::less, all(0), all(NAN), abs(base)) : abs(base);
    return mended(has_half ? abs(value) : value, doubt, all(largest()), Opcode::power, a, all(exponent));
  }

 private:
  struct ReducedExp {
    Vector shifted;  // whole + exponent_shift().
    Vector whole;    // exp(a) = 2^whole (1 + less_one).
    Vector less_one;
  };

  Vector all(double value) { return b_.literal(value); }
  Vector fma(Vector a, Vector b, Vector c) { return b_.apply(Op::fma, a, b, c); }
  Vector truth(Vector a, Relation relation, Vector b) { return b_.choose(a, relation, b, all(1), all(0)); }
  // NaN stays.
  Vector between(Vector a, double low, double high) {
    return b_.apply(Op::min, all(high), b_.apply(Op::max, all(low), a));
  }
  Vector with_sign_of(Vector a, Vector size) { return b_.apply(Op::bit_or, size, b_.apply(Op::bit_and, a, all(-0.0))); }
  Vector mended(Vector value, Vector measure, Vector limit, Opcode function, Vector a, Vector b) {
    return b_.add({Op::mend, {value, measure, limit, a, b}, {static_cast<int>(function)}});
  }

  double largest() const { return is_single_ ? FLT_MAX : DBL_MAX; }
  int fraction_bits() const { return is_single_ ? 23 : 52; }
  double bias() const { return is_single_ ? 127 : 1023; }
  // Adding this rounds to a whole number, which is then in the lowest bits.
  double whole_shift() const { return std::ldexp(1.5, fraction_bits()); }
  // Likewise, but those bits are then the exponent of that power of two.
  Vector exponent_shift() { return all(whole_shift() + bias()); }
  Vector power_of_two(Vector shifted) { return b_.add({Op::shift_left, {shifted}, {fraction_bits()}}); }

  // The sum of weight(i) x^i for i below `terms`.
  Vector series(Vector x, int terms, const std::function<double(int)>& weight) {
    Vector sum = all(weight(terms - 1));
    for (int i = terms - 2; i >= 0; --i) sum = fma(sum, x, all(weight(i)));
    return sum;
  }

  // a - times * unit, where `unit` is given to more digits than a cell has.
  Vector less_multiple(Vector a, Vector times, std::array<double, 2> unit, int single_parts) {
    for (int part = 0; part < (is_single_ ? single_parts : 2); ++part) {
      const double head = is_single_ ? static_cast<float>(unit[0]) : unit[0];
      a = b_.apply(Op::fnma, times, all(head), a);
      unit = {unit[0] - head + unit[1], 0};
    }
    return a;
  }

  ReducedExp reduced_exp(Vector a) {
    const Vector shifted = fma(a, all(std::numbers::log2e), exponent_shift());
    const Vector whole = subtract(shifted, exponent_shift());
    const Vector rest = less_multiple(a, whole, {std::numbers::ln2, 2.3190468138462996e-17}, 2);
    const Vector tail = series(rest, is_single_ ? 6 : 12, [](int i) { return 1 / std::tgamma(i + 3); });
    return {shifted, whole, fma(multiply(rest, rest), tail, rest)};
  }

  // The sine of a - half_turns pi, with its sign changed where the whole number in `shifted` is odd.
  Vector sine_past(Vector half_turns, Vector shifted, Opcode function, Vector a) {
    const Vector rest = less_multiple(a, half_turns, {std::numbers::pi, 1.2246467991473532e-16}, 3);
    const Vector square = multiply(rest, rest);
    const Vector tail =
        series(square, is_single_ ? 6 : 10, [](int i) { return (i % 2 == 0 ? -1 : 1) / std::tgamma(2 * i + 4); });
    const Vector sine = saturated(b_, fma(multiply(rest, square), tail, rest));
    const Vector value = b_.apply(Op::bit_xor, sine, b_.add({Op::shift_left, {shifted}, {is_single_ ? 31 : 63}}));
    return mended(value, abs(a), all(is_single_ ? 1e5 : 1e9), function, a, a);
  }

  VectorBuilder& b_;
  bool is_single_;
};

template <class... Operands>
Vector call(Maths& maths, Vector (Maths::*function)(Operands...), const std::array<Vector, 3>& operands) {
  return [&]<std::size_t... kPlaces>(std::index_sequence<kPlaces...>) {
    return (maths.*function)(operands[kPlaces]...);
  }
  (std::index_sequence_for<Operands...>());
}

}  // namespace

Vector cell_function(VectorBuilder& builder, Opcode function, Vector a, Vector b, Vector c) {
  Maths maths(builder);
  switch (function) {
#define CNUM_CASE(opcode, spelling, operands, truth, formula, ...) \
  case Opcode::opcode:                                             \
    return call(maths, &Maths::opcode, {a, b, c});
    CNUM_CELL_FUNCTIONS(CNUM_CASE)
#undef CNUM_CASE
    default:
      return a;
  }
}

Vector saturated(VectorBuilder& builder, Vector a) {
  const Target& target = builder.code.target;
  if (target.is_wide()) return builder.apply(Op::cap, a, builder.literal(1));
  if (!target.is_single()) return Maths(builder).sat(a);
  // Integer units are idle while the multipliers are full. On a float's bits, the signed minimum caps positive numbers
  // and the unsigned minimum caps negative ones.
  return builder.apply(Op::unsigned_min, builder.apply(Op::signed_min, a, builder.literal(1)), builder.literal(-1));
}

bool is_simple_exponent(double exponent) { return std::abs(exponent) <= 8 && 2 * exponent == std::floor(2 * exponent); }

Vector power_of(VectorBuilder& builder, Vector base, double exponent) {
  return Maths(builder).simple_power(base, exponent);
}

}  // namespace cnum::cpu::jit
