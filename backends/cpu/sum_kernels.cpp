// The weighted sum, where a gene spends its time. Every loop here adds a cell's terms in the same order.
#include <utility>

#include "backends/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/sum_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include <hwy/highway.h>

// Arrays of vectors stay in registers only if the loops over them are unrolled.
#define CNUM_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Cell>
struct Sums {
  using Tag = hn::CappedTag<Cell, kMaxVectorBytes / sizeof(Cell)>;
  using Vector = hn::Vec<Tag>;
  using Sum = WeightedSum<Cell>;
  using Column = typename Sum::Column;

  static constexpr Tag kTag{};
  static constexpr Index kLanes = hn::MaxLanes(kTag);

  static HWY_INLINE Vector saturate(Vector value) {
    if constexpr (sizeof(Cell) == 4) {
      // Integer units are idle while the multipliers are full. On a float's bits, the signed minimum caps positive
      // numbers and the unsigned minimum caps negative ones.
      const hn::RebindToSigned<Tag> as_signed;
      const hn::RebindToUnsigned<Tag> as_unsigned;
      const auto capped = hn::Min(hn::BitCast(as_signed, value), hn::BitCast(as_signed, hn::Set(kTag, 1)));
      return hn::BitCast(kTag, hn::Min(hn::BitCast(as_unsigned, capped), hn::BitCast(as_unsigned, hn::Set(kTag, -1))));
    } else {
      return hn::Min(hn::Max(value, hn::Set(kTag, -1)), hn::Set(kTag, 1));
    }
  }

  // kCount sums in registers, for vectors that lie kStride cells apart.
  template <Index kCount, Index kStride>
  struct Totals {
    HWY_INLINE Totals(const Cell* addend, Index at, Cell offset) {
      if (addend != nullptr) {
        CNUM_UNROLLED for (Index i = 0; i < kCount; ++i) totals[i] = hn::LoadU(kTag, addend + at + i * kStride);
      } else {
        CNUM_UNROLLED for (Index i = 0; i < kCount; ++i) totals[i] = hn::Set(kTag, offset);
      }
    }

    // Taps that are kStride apart too: each vector is loaded once, for all the sums that weigh it.
    template <int kTaps>
    HWY_INLINE void add(const Cell* cells, const Cell* weights) {
      Vector weight[kTaps];
      CNUM_UNROLLED for (int tap = 0; tap < kTaps; ++tap) weight[tap] = hn::Set(kTag, weights[tap]);
      CNUM_UNROLLED for (Index i = 0; i < kCount + kTaps - 1; ++i) {
        const Vector value = hn::LoadU(kTag, cells + i * kStride);
        CNUM_UNROLLED for (int tap = 0; tap < kTaps; ++tap) {
          if (i >= tap && i - tap < kCount) totals[i - tap] = hn::MulAdd(value, weight[tap], totals[i - tap]);
        }
      }
    }

    template <int kMostTaps = kMaxColumnTaps>
    HWY_INLINE void add(const Cell* cells, const Cell* weights, int taps) {
      if constexpr (kMostTaps > 1) {
        if (taps < kMostTaps) return add<kMostTaps - 1>(cells, weights, taps);
      }
      add<kMostTaps>(cells, weights);
    }

    HWY_INLINE void store(Cell* out, Cell* saturated, Index at) const {
      CNUM_UNROLLED for (Index i = 0; i < kCount; ++i) hn::StoreU(totals[i], kTag, out + at + i * kStride);
      if (saturated == nullptr) return;
      CNUM_UNROLLED for (Index i = 0; i < kCount; ++i) {
        hn::StoreU(saturate(totals[i]), kTag, saturated + at + i * kStride);
      }
    }

    Vector totals[kCount];
  };

  // Groups of kSumRows rows at kFastPitch. kTaps are the lengths of the columns, or none if they are not known.
  template <int... kTaps>
  static HWY_NOINLINE void sum_groups(const Sum sum, Index height, Index width) {
    std::array<Column, sizeof...(kTaps)> known;  // A copy, which no store can be thought to change.
    std::copy_n(sum.columns.begin(), known.size(), known.begin());
    const Cell* upcoming = sum.upcoming != nullptr ? sum.upcoming : sum.out.origin;
    for (Index first = 0; first < height * kFastPitch; first += kSumRows * kFastPitch) {
      for (Index at = first; at < first + width; at += kLanes) {
        Totals<kSumRows, kFastPitch> totals(sum.addend.origin, at, sum.offset);
        if constexpr (sizeof...(kTaps) > 0) {
          const Column* column = known.data();
          ((totals.template add<kTaps>(column->top.origin + at, column->weights.data()), ++column), ...);
        } else {
          for (const Column& column : sum.columns) {
            totals.add(column.top.origin + at, column.weights.data(), column.taps);
          }
        }
        totals.store(sum.out.origin, sum.saturated.origin, at);
        __builtin_prefetch(upcoming + (at - first), 0, 2);  // For reading, into the second-level cache.
      }
    }
  }

  template <int... kTaps>
  static bool try_groups(const Sum& sum, Index height, Index width) {
    const bool fits = std::ranges::equal(sum.columns, std::array{kTaps...}, {}, &Column::taps);
    if (fits) sum_groups<kTaps...>(sum, height, width);
    return fits;
  }

  // One row at any pitch, from column `at`: kCount vectors at a time, and the rest fewer at a time.
  template <Index kCount>
  static void sum_row(const Sum& sum, Index row, Index at, Index width) {
    for (; at + (kCount - 1) * kLanes < width; at += kCount * kLanes) {
      Totals<kCount, kLanes> totals(sum.addend.row(row), at, sum.offset);
      for (const Column& column : sum.columns) {
        for (int tap = 0; tap < column.taps; ++tap) {
          totals.template add<1>(column.top.row(row + tap) + at, &column.weights[tap]);
        }
      }
      totals.store(sum.out.row(row), sum.saturated.row(row), at);
    }
    if constexpr (kCount > 1) sum_row<kCount / 2>(sum, row, at, width);
  }

  static bool has_fast_pitch(const Sum& sum) {
    const auto fast = [](View<Cell> view) { return view.origin == nullptr || view.pitch == kFastPitch; };
    return fast(sum.out) && fast(sum.addend) && fast(sum.saturated) &&
           std::ranges::all_of(sum.columns, fast, &Column::top);
  }

  static void run(const Sum& sum, Index height, Index width) {
    const Index grouped = has_fast_pitch(sum) ? align_down(height, kSumRows) : 0;
    // In a short sum the loop over columns shows, so it is unrolled for the full 3 x 3 and the cross, each with and
    // without a gene's own state before it, and for the single tap of x + h x'.
    const bool done = grouped == 0 || try_groups<1, 3, 3, 3>(sum, grouped, width) ||
                      try_groups<1, 1, 3, 1>(sum, grouped, width) || try_groups<3, 3, 3>(sum, grouped, width) ||
                      try_groups<1, 3, 1>(sum, grouped, width) || try_groups<1>(sum, grouped, width);
    if (!done) sum_groups<>(sum, grouped, width);
    for (Index row = grouped; row < height; ++row) sum_row<kSumRows>(sum, row, 0, width);
  }

  static void install(Kernels<Cell>& kernels) {
    kernels.lanes = kLanes;
    kernels.sum = run;
  }
};

void install_sum_kernels(KernelTables& tables) {
  Sums<float>::install(std::get<Kernels<float>>(tables));
  Sums<double>::install(std::get<Kernels<double>>(tables));
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu {

HWY_EXPORT(install_sum_kernels);
void choose_sum_kernels(KernelTables& tables) { HWY_DYNAMIC_DISPATCH(install_sum_kernels)(tables); }

}  // namespace cnum::cpu
#endif
