#include "backends/cpu/wide/fourier_kernels.h"

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/wide/fourier_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {

template <class Cell>
struct FourierLoops {
  using Vector = hn::Vec<CellTag<Cell>>;
  using Passes = wide::Passes<Cell>;
  using Ahead = View<const Cell>;
  using Reading = wide::Reading;
  static constexpr CellTag<Cell> kTag{};
  static constexpr Index kLanes = hn::MaxLanes(kTag);
  static constexpr Index kPoint = 2 * kLanes;

  struct Complex {
    // On NEON, GCC would make these without the target's instructions.
    HWY_INLINE Complex() : re(hn::Zero(kTag)), im(hn::Zero(kTag)) {}
    HWY_INLINE Complex(Vector real, Vector imaginary) : re(real), im(imaginary) {}

    Vector re;
    Vector im;
  };

  static HWY_INLINE Vector all(double number) { return hn::Set(kTag, static_cast<Cell>(number)); }
  static HWY_INLINE Cell sum_of(Vector x) { return hn::GetLane(hn::SumOfLanes(kTag, x)); }
  static HWY_INLINE Cell largest_of(Vector x) { return hn::GetLane(hn::MaxOfLanes(kTag, x)); }
  static HWY_INLINE Complex plus(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  static HWY_INLINE Complex minus(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  static HWY_INLINE Complex plus_i(Complex a, Complex b) { return {a.re - b.im, a.im + b.re}; }
  static HWY_INLINE Complex minus_i(Complex a, Complex b) { return {a.re + b.im, a.im - b.re}; }
  static HWY_INLINE Complex scaled(double by, Complex a) { return {all(by) * a.re, all(by) * a.im}; }
  static HWY_INLINE Complex plus_scaled(Complex a, double by, Complex b) {
    return {hn::MulAdd(all(by), b.re, a.re), hn::MulAdd(all(by), b.im, a.im)};
  }
  static HWY_INLINE Complex times(Complex a, Complex b) {
    return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.re, b.im, a.im * b.re)};
  }

  // With the two parts swapped on the way in and out, a forward transform is an inverse one.
  template <bool kSwapped = false>
  static HWY_INLINE Complex get(const Cell* point) {
    return {hn::Load(kTag, point + (kSwapped ? kLanes : 0)), hn::Load(kTag, point + (kSwapped ? 0 : kLanes))};
  }
  template <bool kSwapped = false>
  static HWY_INLINE void put(Complex z, Cell* point) {
    hn::Store(z.re, kTag, point + (kSwapped ? kLanes : 0));
    hn::Store(z.im, kTag, point + (kSwapped ? 0 : kLanes));
  }

  static HWY_INLINE void fork(Complex a, Complex b, Complex& sum, Complex& difference) {
    sum = plus(a, b);
    difference = minus(a, b);
  }
  static HWY_INLINE void fork_i(Complex a, Complex b, Complex& less, Complex& more) {
    less = minus_i(a, b);
    more = plus_i(a, b);
  }

  static HWY_INLINE void butterfly(Complex (&z)[2]) { fork(z[0], z[1], z[0], z[1]); }

  static HWY_INLINE void butterfly(Complex (&z)[3]) {
    const Complex sum = plus(z[1], z[2]);
    fork_i(plus_scaled(z[0], -0.5, sum), scaled(std::numbers::sqrt3 / 2, minus(z[1], z[2])), z[1], z[2]);
    z[0] = plus(z[0], sum);
  }

  static HWY_INLINE void butterfly(Complex (&z)[4]) {
    fork(z[0], z[2], z[0], z[2]);
    fork(z[1], z[3], z[1], z[3]);
    const Complex odd = z[1];
    fork_i(z[2], z[3], z[1], z[3]);
    fork(z[0], odd, z[0], z[2]);
  }

  static HWY_INLINE void butterfly(Complex (&z)[5]) {
    constexpr double kCos72 = (std::numbers::phi - 1) / 2;
    constexpr double kCos144 = -std::numbers::phi / 2;
    constexpr double kSin72 = 0.95105651629515357212;
    constexpr double kSin144 = 0.58778525229247312917;
    const Complex outer = plus(z[1], z[4]);
    const Complex inner = plus(z[2], z[3]);
    const Complex outer_gap = minus(z[1], z[4]);
    const Complex inner_gap = minus(z[2], z[3]);
    fork_i(plus_scaled(plus_scaled(z[0], kCos72, outer), kCos144, inner),
           plus_scaled(scaled(kSin72, outer_gap), kSin144, inner_gap), z[1], z[4]);
    fork_i(plus_scaled(plus_scaled(z[0], kCos144, outer), kCos72, inner),
           plus_scaled(scaled(kSin144, outer_gap), -kSin72, inner_gap), z[2], z[3]);
    z[0] = plus(z[0], plus(outer, inner));
  }

  static HWY_INLINE void butterfly(Complex (&z)[8]) {
    Complex even[4] = {z[0], z[2], z[4], z[6]};
    Complex odd[4] = {z[1], z[3], z[5], z[7]};
    butterfly(even);
    butterfly(odd);
    fork(even[0], odd[0], z[0], z[4]);
    fork(even[1], scaled(std::numbers::sqrt2 / 2, minus_i(odd[1], odd[1])), z[1], z[5]);
    fork_i(even[2], odd[2], z[2], z[6]);
    fork(even[3], scaled(std::numbers::sqrt2 / 2, plus_i(odd[3], odd[3])), z[7], z[3]);
  }

  template <int kRadix>
  static HWY_INLINE void twiddle(Complex (&z)[kRadix], const Cell* by) {
    CNUM_UNROLLED
    for (Index i = 1; i < kRadix; ++i) z[i] = times(z[i], {hn::Set(kTag, by[2 * i - 2]), hn::Set(kTag, by[2 * i - 1])});
  }

  template <int kRadix, bool kInverse>
  static HWY_NOINLINE void pass_of(Index stride, const Cell* twiddles, Cell* points, Index count, Ahead ahead) {
    const Index gap = stride * kPoint;
    for (Cell* block = points; block < points + count * kPoint; block += kRadix * gap) {
      for (Index j = 0; j < stride; ++j) {
        if (ahead.origin != nullptr) {
          CNUM_UNROLLED
          for (Index i = 0; i < Index{2} * kRadix; ++i) __builtin_prefetch(ahead.row(i / 2) + i % 2 * kLanes, 0, 2);
          ahead = ahead.moved(kRadix, 0);
        }
        Complex z[kRadix];
        CNUM_UNROLLED
        for (Index i = 0; i < kRadix; ++i) z[i] = get<kInverse>(block + j * kPoint + i * gap);
        if (kInverse && j > 0) twiddle(z, twiddles + j * 2 * (kRadix - 1));
        butterfly(z);
        if (!kInverse && j > 0) twiddle(z, twiddles + j * 2 * (kRadix - 1));
        CNUM_UNROLLED
        for (Index i = 0; i < kRadix; ++i) put<kInverse>(z[i], block + j * kPoint + i * gap);
      }
    }
  }

  template <bool kInverse>
  static void run_pass(const typename Passes::Pass& pass, Cell* points, Index count, Ahead ahead) {
    const auto loop = pass.radix == 8   ? pass_of<8, kInverse>
                      : pass.radix == 5 ? pass_of<5, kInverse>
                      : pass.radix == 4 ? pass_of<4, kInverse>
                      : pass.radix == 3 ? pass_of<3, kInverse>
                                        : pass_of<2, kInverse>;
    loop(pass.stride, pass.twiddles.data(), points, count, ahead);
  }

  // Depth first while a block is too large for the first-level cache.
  template <bool kForward, bool kInverse>
  static void transform(std::span<const typename Passes::Pass> passes, const Cell* spectrum, Cell* points, Index count,
                        Ahead ahead) {
    constexpr Index kCachedBytes = 16384;
    if (passes.empty()) {
      for (Index i = 0; kForward && kInverse && i < count * kPoint; i += kPoint) {
        put(times(get(points + i), get(spectrum + i)), points + i);
      }
      return;
    }
    if (kForward) run_pass<false>(passes.front(), points, count, ahead);
    const Index part = count * kPoint * Index{sizeof(Cell)} > kCachedBytes ? passes.front().stride : count;
    for (Index i = 0; i < count * kPoint; i += part * kPoint) {
      transform<kForward, kInverse>(passes.subspan(1), kForward && kInverse ? spectrum + i : nullptr, points + i, part,
                                    {});
    }
    if (kInverse) run_pass<true>(passes.front(), points, count, kForward ? Ahead() : ahead);
  }

  static void forward(const Passes& plan, Cell* strip, Ahead ahead) {
    transform<true, false>(plan.passes, nullptr, strip, plan.length, ahead);
  }
  static void inverse(const Passes& plan, Cell* strip, Ahead ahead) {
    transform<false, true>(plan.passes, nullptr, strip, plan.length, ahead);
  }
  static void filter(const Passes& plan, const Cell* spectrum, Cell* line) {
    transform<true, true>(plan.passes, spectrum, line, plan.length, {spectrum, kPoint});
  }

  static HWY_INLINE void transpose([[maybe_unused]] Vector (&rows)[kLanes]) {
#if HWY_TARGET != HWY_SCALAR
    constexpr int kRounds = std::countr_zero(std::size_t{kLanes});
    CNUM_UNROLLED for (int round = 0; round < kRounds; ++round) {
      Vector next[kLanes];
      CNUM_UNROLLED
      for (Index i = 0; i < kLanes / 2; ++i) {
        next[i] = hn::ConcatEven(kTag, rows[2 * i + 1], rows[2 * i]);
        next[i + kLanes / 2] = hn::ConcatOdd(kTag, rows[2 * i + 1], rows[2 * i]);
      }
      CNUM_UNROLLED
      for (Index i = 0; i < kLanes; ++i) rows[i] = next[i];
    }
#endif
  }

  // Where a strip has each frequency of a line, and its negative. The sum and difference of those two tell the strip's
  // halves apart. Lanes past the highest frequency repeat it.
  struct Mirrors {
    Mirrors(const Passes& down, Index first) {
      for (Index i = 0; i < kLanes; ++i) {
        const Index frequency = std::min(first + i, down.length / 2);
        own[i] = down.places[frequency] * kPoint;
        negative[i] = down.places[(down.length - frequency) % down.length] * kPoint;
      }
    }

    Index own[kLanes];
    Index negative[kLanes];
  };

  template <bool kAdds>
  static HWY_INLINE void turn_in(const Cell* half, const Index* first, const Index* second, Cell* to) {
    Vector rows[kLanes];
    CNUM_UNROLLED
    for (Index i = 0; i < kLanes; ++i) {
      const Vector a = hn::Load(kTag, half + first[i]);
      const Vector b = hn::Load(kTag, half + second[i]);
      rows[i] = kAdds ? a + b : a - b;
    }
    transpose(rows);
    CNUM_UNROLLED
    for (Index i = 0; i < kLanes; ++i) hn::Store(rows[i], kTag, to + i * kPoint);
  }

  template <bool kAdds>
  static HWY_INLINE void turn_out(const Cell* first, const Cell* second, const Index* places, Cell* half) {
    Vector rows[kLanes];
    CNUM_UNROLLED
    for (Index i = 0; i < kLanes; ++i) {
      const Vector a = hn::Load(kTag, first + i * kPoint);
      const Vector b = hn::Load(kTag, second + i * kPoint);
      rows[i] = kAdds ? a + b : a - b;
    }
    transpose(rows);
    CNUM_UNROLLED
    for (Index i = 0; i < kLanes; ++i) hn::Store(rows[i], kTag, half + places[i]);
  }

  static void to_line(const Passes& down, Index first, View<Cell> strips, Index count, Cell* line) {
    const Mirrors at(down, first);
    for (Index strip = 0; strip < count; ++strip) {
      const Cell* re = strips.row(strip);
      Cell* left = line + strip * kPoint * kPoint;
      Cell* right = left + kLanes * kPoint;
      turn_in<true>(re, at.own, at.negative, left);
      turn_in<false>(re, at.negative, at.own, right + kLanes);
      turn_in<false>(re + kLanes, at.own, at.negative, left + kLanes);
      turn_in<true>(re + kLanes, at.own, at.negative, right);
    }
  }

  static void from_line(const Passes& down, Index first, View<Cell> strips, Index count, Cell* line) {
    const Mirrors at(down, first);
    for (Index strip = 0; strip < count; ++strip) {
      Cell* re = strips.row(strip);
      const Cell* left = line + strip * kPoint * kPoint;
      const Cell* right = left + kLanes * kPoint;
      turn_out<true>(left, right + kLanes, at.negative, re);
      turn_out<false>(left, right + kLanes, at.own, re);
      turn_out<false>(right, left + kLanes, at.negative, re + kLanes);
      turn_out<true>(right, left + kLanes, at.own, re + kLanes);
    }
  }

  template <Reading kReading>
  static wide::Survey load_as(Cell grain, View<const Cell> from, Index rows, Cell* strip) {
    const Vector one = all(1);
    const Vector zero = all(0);
    const Vector grains = all(1 / grain);
    Vector largest = zero;
    Vector marked = zero;
    Vector infinite = zero;
    for (Index row = 0; row < rows; ++row) {
      CNUM_UNROLLED
      for (Index col = 0; col < kPoint; col += kLanes) {
        const Vector x = hn::LoadU(kTag, from.row(row) + col);
        const auto is_finite = hn::Lt(hn::Abs(x), all(HUGE_VAL));
        const Vector value = hn::IfThenElseZero(is_finite, x);
        const auto is_plain = kReading == Reading::not_zero   ? hn::Eq(value, zero)
                              : kReading == Reading::off_grid ? hn::Eq(hn::Round(value * grains) * all(grain), value)
                                                              : is_finite;
        const Vector mark = hn::IfThenZeroElse(is_plain, one);
        marked = marked + mark;
        if (kReading == Reading::values) largest = hn::Max(largest, hn::Abs(value));
        if (kReading == Reading::not_finite) infinite = infinite + hn::IfThenElseZero(hn::IsInf(x), one);
        hn::Store(kReading == Reading::values ? value : mark, kTag, strip + row * kPoint + col);
      }
    }
    return {largest_of(largest), sum_of(marked), sum_of(infinite)};
  }

  static wide::Survey load(Reading reading, Cell grain, View<const Cell> from, Index rows, Cell* strip) {
    const auto loop = reading == Reading::values     ? load_as<Reading::values>
                      : reading == Reading::not_zero ? load_as<Reading::not_zero>
                      : reading == Reading::off_grid ? load_as<Reading::off_grid>
                                                     : load_as<Reading::not_finite>;
    return loop(grain, from, rows, strip);
  }

  static wide::Extremes store(const Cell* strip, Index length, Index rows, Index cols, View<Cell> to) {
    Vector least = all(HUGE_VAL);
    Vector largest = all(0);
    for (Index row = 0; row < length; ++row) {
      const Complex z = get(strip + row * kPoint);
      largest = hn::Max(largest, hn::Max(hn::Abs(z.re), hn::Abs(z.im)));
      if (row >= rows) continue;
      least = hn::Min(least, hn::Min(hn::Abs(z.re), hn::Abs(z.im)));
      if (cols == kPoint) {
        hn::StoreU(z.re, kTag, to.row(row));
        hn::StoreU(z.im, kTag, to.row(row) + kLanes);
      } else {
        std::copy_n(strip + row * kPoint, cols, to.row(row));
      }
    }
    return {hn::GetLane(hn::MinOfLanes(kTag, least)), largest_of(largest)};
  }

  static Index review(Cell* strip, const Cell* marks, Index rows, Index cols, Cell step, Cell doubt,
                      std::int32_t* places) {
    const Vector steps = all(step == 0 ? 0 : 1 / step);
    Index count = 0;
    for (Index place = 0; place < rows * kPoint; place += kLanes) {
      const Index lanes = std::clamp<Index>(cols - place % kPoint, 0, kLanes);
      const Vector sum = hn::Load(kTag, strip + place);
      auto is_doubtful = hn::And(hn::Lt(hn::Abs(sum), all(doubt)), hn::FirstN(kTag, lanes));
      if (marks != nullptr) {
        const auto is_marked = hn::Gt(hn::Load(kTag, marks + place), all(0.5));
        const Vector rounded = hn::MulAdd(hn::Round(sum * steps), all(step), all(0));  // Never -0.
        hn::Store(hn::IfThenElse(is_marked, sum, rounded), kTag, strip + place);
        is_doubtful = hn::And(is_doubtful, is_marked);
      }
      if (places == nullptr) {
        count += static_cast<Index>(hn::CountTrue(kTag, is_doubtful));
      } else if (!hn::AllFalse(kTag, is_doubtful)) {
        Cell flags[kLanes];
        hn::StoreU(hn::IfThenElseZero(is_doubtful, all(1)), kTag, flags);
        for (Index lane = 0; lane < kLanes; ++lane) {
          if (flags[lane] != 0) places[count++] = static_cast<std::int32_t>(place + lane);
        }
      }
    }
    return count;
  }

  static HWY_INLINE Vector add_span(Vector sum, const wide::Span& span, const Cell* weights, View<const Cell> box) {
    const Vector weight = hn::LoadU(kTag, weights);
    const Vector cells = hn::LoadU(kTag, box.row(span.row) + span.col);
    return hn::MulAdd(weight, hn::IfThenZeroElse(hn::Eq(weight, all(0)), cells), sum);
  }

  static Cell weigh(std::span<const wide::Span> spans, const Cell* weights, View<const Cell> box) {
    constexpr std::size_t kChains = 4;
    Vector sums[kChains] = {all(0), all(0), all(0), all(0)};
    std::size_t i = 0;
    for (; i + kChains <= spans.size(); i += kChains) {
      CNUM_UNROLLED
      for (std::size_t j = 0; j < kChains; ++j)
        sums[j] = add_span(sums[j], spans[i + j], weights + (i + j) * kLanes, box);
    }
    for (; i < spans.size(); ++i) sums[0] = add_span(sums[0], spans[i], weights + i * kLanes, box);
    return sum_of(sums[0] + sums[1] + (sums[2] + sums[3]));
  }

  static wide::FourierKernels<Cell> kernels() {
    return {kLanes, load, forward, inverse, to_line, from_line, filter, store, review, weigh};
  }
};

void install_fourier_kernels(wide::FourierTables& tables) {
  tables = {FourierLoops<float>::kernels(), FourierLoops<double>::kernels()};
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu {

HWY_EXPORT(install_fourier_kernels);
wide::FourierTables wide::choose_fourier_kernels() {
  FourierTables tables;
  HWY_DYNAMIC_DISPATCH(install_fourier_kernels)(tables);
  return tables;
}

}  // namespace cnum::cpu
#endif
