#include "backends/cpu/tensors/tensor_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/tensors/tensor_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {

template <class Tag, class Cell>
HWY_INLINE hn::Vec<Tag> load_widened(Tag tag, const Cell* cells) {
  if constexpr (std::is_same_v<Cell, hn::TFromD<Tag>>) {
    return hn::LoadU(tag, cells);
  } else {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<Cell, Tag>(), cells));
  }
}

template <class Cell>
struct RowLoops {
  static constexpr hn::ScalableTag<double> kTag{};
  static constexpr Index kLanes = hn::MaxLanes(kTag);

  template <Reduction kReduction>
  static void fold_as(View<const Cell> cells, Index height, Index width, double* totals) {
    constexpr Index kBand = 8;  // Few enough rows at once for the prefetcher to follow.
    for (Index top = 0; top < height; top += kBand) {
      const Index bottom = std::min(top + kBand, height);
      for (Index at = 0; at < width; at += kLanes) {
        auto total = hn::LoadU(kTag, totals + at);
        for (Index row = top; row < bottom; ++row) {
          const auto value = load_widened(kTag, cells.row(row) + at);
          if constexpr (kReduction == Reduction::sum) {
            total = hn::Add(total, value);
          } else {
            const auto beats = kReduction == Reduction::min ? hn::Lt(value, total) : hn::Gt(value, total);
            total = hn::IfThenElse(hn::Or(beats, hn::IsNaN(value)), value, total);
          }
        }
        hn::StoreU(total, kTag, totals + at);
      }
    }
  }

  static void fold(Reduction reduction, View<const Cell> cells, Index height, Index width, double* totals) {
    if (reduction == Reduction::min) return fold_as<Reduction::min>(cells, height, width, totals);
    if (reduction == Reduction::max) return fold_as<Reduction::max>(cells, height, width, totals);
    fold_as<Reduction::sum>(cells, height, width, totals);
  }

  static void add(double weight, const Cell* row, Index width, double* totals) {
    const auto factor = hn::Set(kTag, weight);
    for (Index at = 0; at < width; at += kLanes) {
      hn::StoreU(hn::MulAdd(factor, load_widened(kTag, row + at), hn::LoadU(kTag, totals + at)), kTag, totals + at);
    }
  }

  static RowKernels<Cell> kernels() { return {fold, add}; }
};

template <class Cell, class Sum>
struct ProductLoops {
  static constexpr hn::ScalableTag<Sum> kTag{};
  using Vector = hn::Vec<hn::ScalableTag<Sum>>;
  static constexpr Index kLanes = hn::MaxLanes(kTag);
  static constexpr Index kLines = ProductKernels<Cell, Sum>::kDotLines;
  // Six rows of so many sums nearly fill the registers: 32 with AVX-512, and otherwise 16.
  static constexpr Index kVectors = sizeof(Vector) == kMaxVectorBytes ? 4 : 2;

  template <Index kRows>
  static void add_strip_rows(View<const Sum> left, View<const Cell> right, Index depth, View<Sum> sums) {
    Vector totals[kRows * kVectors];
    const auto place = [&](Index i) { return sums.row(i / kVectors) + i % kVectors * kLanes; };
    CNUM_UNROLLED
    for (Index i = 0; i < kRows * kVectors; ++i) totals[i] = hn::LoadU(kTag, place(i));
    for (Index k = 0; k < depth; ++k) {
      Vector values[kVectors];
      CNUM_UNROLLED
      for (Index i = 0; i < kVectors; ++i) values[i] = load_widened(kTag, right.row(k) + i * kLanes);
      CNUM_UNROLLED
      for (Index i = 0; i < kRows * kVectors; ++i) {
        totals[i] = hn::MulAdd(hn::Set(kTag, left.row(i / kVectors)[k]), values[i % kVectors], totals[i]);
      }
    }
    CNUM_UNROLLED
    for (Index i = 0; i < kRows * kVectors; ++i) hn::StoreU(totals[i], kTag, place(i));
  }

  static void add_strip(View<const Sum> left, Index rows, View<const Cell> right, Index depth, View<Sum> sums) {
    Index row = 0;
    for (; row + 6 <= rows; row += 6) add_strip_rows<6>(left.moved(row, 0), right, depth, sums.moved(row, 0));
    for (; row + 2 <= rows; row += 2) add_strip_rows<2>(left.moved(row, 0), right, depth, sums.moved(row, 0));
    if (row < rows) add_strip_rows<1>(left.moved(row, 0), right, depth, sums.moved(row, 0));
  }

  template <Index kRows>
  static void add_dot_rows(View<const Sum> left, const Cell* const* lines, Index depth, View<Sum> sums) {
    Vector totals[kRows * kLines];
    CNUM_UNROLLED
    for (Vector& total : totals) total = hn::Zero(kTag);
    const Index whole = align_down(depth, kLanes);
    for (Index k = 0; k < whole; k += kLanes) {
      CNUM_UNROLLED
      for (Index i = 0; i < kRows * kLines; ++i) {
        const Vector value = load_widened(kTag, lines[i % kLines] + k);
        totals[i] = hn::MulAdd(hn::LoadU(kTag, left.row(i / kLines) + k), value, totals[i]);
      }
    }
    CNUM_UNROLLED
    for (Index i = 0; i < kRows * kLines; ++i) {
      sums.row(i / kLines)[i % kLines] += hn::GetLane(hn::SumOfLanes(kTag, totals[i]));
    }
    for (Index k = whole; k < depth; ++k) {
      for (Index i = 0; i < kRows * kLines; ++i) {
        sums.row(i / kLines)[i % kLines] += left.row(i / kLines)[k] * lines[i % kLines][k];
      }
    }
  }

  static void add_dots(View<const Sum> left, Index rows, View<const Cell> right, Index lines, Index depth,
                       View<Sum> sums) {
    for (Index line = 0; line < lines; line += kLines) {
      const Cell* some[kLines];
      for (Index i = 0; i < kLines; ++i) some[i] = right.row(std::min(line + i, lines - 1));
      Index row = 0;
      for (; row + 2 <= rows; row += 2) add_dot_rows<2>(left.moved(row, 0), some, depth, sums.moved(row, line));
      if (row < rows) add_dot_rows<1>(left.moved(row, 0), some, depth, sums.moved(row, line));
    }
  }

  static ProductKernels<Cell, Sum> kernels() { return {kVectors * kLanes, add_strip, add_dots}; }
};

void install_tensor_kernels(TensorKernels& kernels) {
  kernels = {RowLoops<float>::kernels(), RowLoops<double>::kernels(), ProductLoops<float, float>::kernels(),
             ProductLoops<float, double>::kernels(), ProductLoops<double, double>::kernels()};
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu {

HWY_EXPORT(install_tensor_kernels);
TensorKernels choose_tensor_kernels() {
  TensorKernels kernels;
  HWY_DYNAMIC_DISPATCH(install_tensor_kernels)(kernels);
  return kernels;
}

}  // namespace cnum::cpu
#endif
