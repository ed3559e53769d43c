// MiniVM's cell functions on vectors. Each has the name of its opcode, so a missing one does not compile.
#include <limits>
#include <utility>

#include "backends/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/cell_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include <hwy/contrib/math/math-inl.h>

#include "backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {
using minivm::Opcode;

// As in draws.h.
template <class Cell>
struct Draws {
  using Tag = CellTag<Cell>;
  using V = hn::Vec<Tag>;
  using Signed = hn::Rebind<std::int32_t, Tag>;
  using Unsigned = hn::Rebind<std::uint32_t, Tag>;
  using Words = hn::Vec<Unsigned>;

  static HWY_INLINE V all(double value) { return hn::Set(Tag(), static_cast<Cell>(value)); }
  static HWY_INLINE Words times(Words words, unsigned factor) { return hn::Mul(words, hn::Set(Unsigned(), factor)); }
  static HWY_INLINE Words folded(Words words) { return hn::Xor(words, hn::ShiftRight<draws::kFold>(words)); }

  static HWY_INLINE Words words_of(V a) {
    if constexpr (sizeof(Cell) == 4) {
      return hn::BitCast(Unsigned(), hn::ConvertTo(Signed(), a));
    } else {
      return hn::BitCast(Unsigned(), hn::DemoteTo(Signed(), a));
    }
  }

  // The words are taken as signed.
  static HWY_INLINE V numbers_of(Words words) {
    if constexpr (sizeof(Cell) == 4) {
      return hn::ConvertTo(Tag(), hn::BitCast(Signed(), words));
    } else {
      return hn::PromoteTo(Tag(), hn::BitCast(Signed(), words));
    }
  }

  static HWY_INLINE Words hash(V cell, V key, V other_key) {
    const Words place = hn::Add(words_of(cell), hn::ShiftLeft<draws::kKeyShift>(words_of(key)));
    const Words keyed = hn::Xor(times(place, draws::kFirst), times(words_of(other_key), draws::kSpread));
    return times(folded(times(folded(keyed), draws::kSecond)), draws::kThird);
  }

  template <int kShift>
  static HWY_INLINE Words weighed(Words bits) {
    const auto weight = static_cast<unsigned>(int{static_cast<std::int8_t>(draws::kByteWeights >> kShift)});
    return times(hn::And(hn::ShiftRight<kShift>(bits), hn::Set(Unsigned(), 0xff)), weight);
  }

  static HWY_INLINE V uniform(V cell, V key, V other_key) {
    const V whole = numbers_of(hn::ShiftRight<1>(hash(cell, key, other_key)));
    return hn::Min(hn::Mul(whole, all(0x1p-31)), all(draws::kBelowOne));
  }

  static HWY_INLINE V normal(V cell, V key, V other_key) {
    const Words bits = hash(cell, key, other_key);
    const V sum =
        numbers_of(hn::Add(hn::Add(weighed<0>(bits), weighed<8>(bits)), hn::Add(weighed<16>(bits), weighed<24>(bits))));
    return hn::Mul(sum,
                   hn::Add(all(draws::kLine), hn::Div(all(draws::kPole), hn::NegMulAdd(sum, sum, all(draws::kEdge)))));
  }
};

template <class Cell>
struct CellFunctions {
  using Tag = CellTag<Cell>;
  using V = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;
  using Limits = std::numeric_limits<Cell>;

  static constexpr Tag kTag{};
  static constexpr Index kLanes = hn::MaxLanes(kTag);

  static HWY_INLINE V all(Cell value) { return hn::Set(kTag, value); }
  static HWY_INLINE Mask positive(V a) { return hn::Gt(a, all(0)); }
  static HWY_INLINE V truth(Mask mask) { return hn::IfThenElseZero(mask, all(1)); }

  template <Opcode kOpcode>
  static HWY_NOINLINE void define_lanes(const Cell* valid, const Cell* a, const Cell* b, Cell* results) {
    for (Index lane = 0; lane < kLanes; ++lane) {
      if (valid[lane] == 0) results[lane] = static_cast<Cell>(minivm::apply<double>(kOpcode, a[lane], b[lane]));
    }
  }

  // `fast` in the lanes where it is valid, and the function's definition in the others.
  template <Opcode kOpcode>
  static HWY_INLINE V where_valid(Mask valid, V fast, V a, V b) {
    if (HWY_LIKELY(hn::AllTrue(kTag, valid))) return fast;
    Cell lanes[4][kLanes];
    hn::StoreU(truth(valid), kTag, lanes[0]);
    hn::StoreU(a, kTag, lanes[1]);
    hn::StoreU(b, kTag, lanes[2]);
    hn::StoreU(fast, kTag, lanes[3]);
    define_lanes<kOpcode>(lanes[0], lanes[1], lanes[2], lanes[3]);
    return hn::LoadU(kTag, lanes[3]);
  }

  // Min and Max treat NaN differently on each processor, so these compare and select as their definitions do.
  static HWY_INLINE V min(V a, V b) { return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b); }
  static HWY_INLINE V max(V a, V b) { return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b); }
  static HWY_INLINE V between(V a, V low, V high) {
    return hn::IfThenElse(hn::Lt(a, low), low, hn::IfThenElse(hn::Gt(a, high), high, a));
  }
  static HWY_INLINE V clamp(V a, V b, V c) {
    return hn::IfThenElse(hn::Or(hn::IsNaN(b), hn::IsNaN(c)), all(Limits::quiet_NaN()), between(a, b, c));
  }
  static HWY_INLINE V sat(V a) { return between(a, all(-1), all(1)); }

  static HWY_INLINE V negate(V a) { return hn::Neg(a); }
  static HWY_INLINE V abs(V a) { return hn::Abs(a); }
  static HWY_INLINE V sign(V a) {
    return hn::IfThenElse(hn::IsNaN(a), a, hn::Sub(truth(positive(a)), truth(hn::Lt(a, all(0)))));
  }
  static HWY_INLINE V sqrt(V a) { return hn::Sqrt(a); }
  static HWY_INLINE V floor(V a) { return hn::Floor(a); }
  static HWY_INLINE V bipolar(V a) { return select(a, all(1), all(-1)); }
  static HWY_INLINE V add(V a, V b) { return hn::Add(a, b); }
  static HWY_INLINE V subtract(V a, V b) { return hn::Sub(a, b); }
  static HWY_INLINE V multiply(V a, V b) { return hn::Mul(a, b); }
  static HWY_INLINE V divide(V a, V b) { return hn::Div(a, b); }
  static HWY_INLINE V less(V a, V b) { return truth(hn::Lt(a, b)); }
  static HWY_INLINE V less_equal(V a, V b) { return truth(hn::Le(a, b)); }
  static HWY_INLINE V greater(V a, V b) { return truth(hn::Gt(a, b)); }
  static HWY_INLINE V greater_equal(V a, V b) { return truth(hn::Ge(a, b)); }
  static HWY_INLINE V equal(V a, V b) { return truth(hn::Eq(a, b)); }
  static HWY_INLINE V not_equal(V a, V b) { return truth(hn::Not(hn::Eq(a, b))); }
  static HWY_INLINE V logical_not(V a) { return truth(hn::Not(positive(a))); }
  static HWY_INLINE V logical_and(V a, V b) { return truth(hn::And(positive(a), positive(b))); }
  static HWY_INLINE V logical_or(V a, V b) { return truth(hn::Or(positive(a), positive(b))); }
  static HWY_INLINE V select(V a, V b, V c) { return hn::IfThenElse(positive(a), b, c); }

  // Ties go away from zero, where Highway's Round takes them to even.
  static HWY_INLINE V round(V a) {
    const V whole = floor(abs(a));
    return hn::CopySign(add(whole, greater_equal(subtract(abs(a), whole), all(0.5))), a);
  }

  static HWY_NOINLINE V exp(V a) {
    constexpr Cell kLargest = sizeof(Cell) == 4 ? 88 : 706;
    constexpr Cell kSurelyOutOfRange = sizeof(Cell) == 4 ? 104 : 746;  // Beyond it are only zero and infinity.
    const Mask ordinary = hn::Le(abs(a), all(kLargest));
    const V extreme = hn::IfThenElseZero(positive(a), all(Limits::infinity()));
    const V fast = hn::IfThenElse(ordinary, hn::Exp(kTag, hn::IfThenElseZero(ordinary, a)), extreme);
    return where_valid<Opcode::exp>(hn::Or(ordinary, hn::Gt(abs(a), all(kSurelyOutOfRange))), fast, a, a);
  }

  static HWY_NOINLINE V sigmoid(V a) { return divide(all(1), add(all(1), exp(negate(a)))); }

  static HWY_NOINLINE V log(V a) {
    const Mask valid = hn::And(hn::Ge(a, all(Limits::min())), hn::Le(a, all(Limits::max())));
    return where_valid<Opcode::log>(valid, hn::Log(kTag, hn::IfThenElse(valid, a, all(1))), a, a);
  }

  static HWY_NOINLINE V tanh(V a) {
    const Mask number = hn::Eq(a, a);
    return hn::IfThenElse(number, hn::Tanh(kTag, hn::IfThenElseZero(number, a)), a);
  }

  static HWY_INLINE Mask small_angle(V a) { return hn::Le(abs(a), all(10'000)); }

  static HWY_NOINLINE V sin(V a) {
    return where_valid<Opcode::sin>(small_angle(a), hn::Sin(kTag, hn::IfThenElseZero(small_angle(a), a)), a, a);
  }

  static HWY_NOINLINE V cos(V a) {
    const V fast = hn::Cos(kTag, hn::IfThenElseZero(small_angle(a), a));  // Just misses 1 at 0.
    return where_valid<Opcode::cos>(small_angle(a), hn::IfThenElse(hn::Eq(a, all(0)), all(1), fast), a, a);
  }

  // a - floor(a / b) * b is right if the product is not rounded and the result lies between 0 and b.
  static HWY_NOINLINE V modulo(V a, V b) {
    const V quotient = floor(divide(a, b));
    const V rest = hn::NegMulAdd(quotient, b, a);
    const V small = all(Cell{0.25} / Limits::epsilon());
    Mask valid = hn::And(hn::Lt(abs(rest), abs(b)), hn::Ge(multiply(rest, sign(b)), all(0)));
    valid = hn::And(valid, hn::Lt(abs(quotient), small));
    if constexpr (!HWY_NATIVE_FMA) {
      valid = hn::And(valid, hn::And(hn::Eq(b, floor(b)), hn::Lt(add(abs(a), abs(b)), small)));
    }
    return where_valid<Opcode::modulo>(valid, hn::IfThenElse(hn::Eq(rest, all(0)), hn::CopySign(rest, a), rest), a, b);
  }

  // Small whole exponents by squaring.
  static HWY_NOINLINE V power(V a, V b) {
    const V square = multiply(a, a);
    const V factors[] = {a, square, multiply(square, square)};
    V result = all(1);
    V rest = b;
    for (int bit = 2; bit >= 0; --bit) {
      const V exponent = all(static_cast<Cell>(1 << bit));
      const Mask set = hn::Ge(rest, exponent);
      result = hn::IfThenElse(set, multiply(result, factors[bit]), result);
      rest = hn::IfThenElse(set, subtract(rest, exponent), rest);
    }
    return where_valid<Opcode::power>(hn::Eq(rest, all(0)), result, a, b);
  }

  static HWY_NOINLINE V atan2(V a, V b) {
    const Mask valid = hn::And(hn::IsFinite(a), hn::IsFinite(b));
    const V larger = hn::Max(abs(a), abs(b));
    const V ratio = hn::IfThenElseZero(hn::And(valid, positive(larger)), divide(hn::Min(abs(a), abs(b)), larger));
    V angle = hn::Atan(kTag, ratio);
    angle = hn::IfThenElse(hn::Gt(abs(a), abs(b)), subtract(all(std::numbers::pi_v<Cell> / 2), angle), angle);
    angle = select(hn::CopySign(all(1), b), angle, subtract(all(std::numbers::pi_v<Cell>), angle));
    return where_valid<Opcode::atan2>(valid, hn::CopySign(angle, a), a, b);
  }

  // The sum of squares serves unless it has left the normal numbers.
  static HWY_NOINLINE V hypot(V a, V b) {
    const V square = hn::MulAdd(a, a, multiply(b, b));
    const Mask is_normal = hn::And(hn::Ge(square, all(Limits::min() / Limits::epsilon())), hn::IsFinite(square));
    return where_valid<Opcode::hypot>(hn::Or(is_normal, hn::Eq(add(abs(a), abs(b)), all(0))), sqrt(square), a, b);
  }

  static HWY_NOINLINE V uniform(V a, V b, V c) { return Draws<Cell>::uniform(a, b, c); }
  static HWY_NOINLINE V normal(V a, V b, V c) { return Draws<Cell>::normal(a, b, c); }

  template <auto kFunction, int kOperands, int kHeld>
  static HWY_INLINE void apply(Group<Cell>& group) {
    const View<Cell> others[] = {kOperands > 1 ? group.operand(0) : View<Cell>(),
                                 kOperands > 2 ? group.operand(1) : View<Cell>()};
    CNUM_UNROLLED for (Index i = 0; i < Group<Cell>::kVectors; ++i) {
      V in[kOperands];
      CNUM_UNROLLED for (int k = 0; k < kOperands; ++k) {
        in[k] = k == kHeld ? group.vectors[i] : hn::LoadU(kTag, Group<Cell>::place(others[k > kHeld ? k - 1 : k], i));
      }
      if constexpr (kOperands == 1) group.vectors[i] = kFunction(in[0]);
      if constexpr (kOperands == 2) group.vectors[i] = kFunction(in[0], in[1]);
      if constexpr (kOperands == 3) group.vectors[i] = kFunction(in[0], in[1], in[2]);
    }
  }

  template <auto kFunction, int kOperands, int... kHeld>
  static std::array<typename Link<Cell>::Code, 3> links(std::integer_sequence<int, kHeld...>) {
    return {Group<Cell>::template code<apply<kFunction, kOperands, kHeld>>()...};
  }

  static void install(Kernels<Cell>& kernels) {
#define CNUM_KERNEL(opcode, spelling, operands, truth, formula, ...) \
  links<opcode, operands>(std::make_integer_sequence<int, operands>()),
    kernels.cell_functions = {CNUM_CELL_FUNCTIONS(CNUM_KERNEL)};
#undef CNUM_KERNEL
  }
};

void install_cell_kernels(KernelTables& tables) {
  CellFunctions<float>::install(std::get<Kernels<float>>(tables));
  CellFunctions<double>::install(std::get<Kernels<double>>(tables));
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu {

HWY_EXPORT(install_cell_kernels);
void choose_cell_kernels(KernelTables& tables) { HWY_DYNAMIC_DISPATCH(install_cell_kernels)(tables); }

}  // namespace cnum::cpu
#endif
