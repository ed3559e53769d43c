// Loops that turn a rectangle into one answer. They read no cell outside it.
#include <limits>

#include "backends/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/reduce_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Cell>
struct Reductions {
  // Sums are kept in doubles; the extremes need no more than the cells have.
  template <Reduction kReduction>
  static double fold(View<Cell> cells, Index height, Index width, double neutral) {
    using Total = std::conditional_t<kReduction == Reduction::sum, double, Cell>;
    constexpr hn::ScalableTag<Total> kTag;
    constexpr Index kLanes = hn::MaxLanes(kTag);
    auto totals = hn::Set(kTag, static_cast<Total>(neutral));
    auto numbers = hn::Eq(totals, totals);
    double total = neutral;
    for (Index row = 0; row < height; ++row) {
      Index at = 0;
      for (; at + kLanes <= width; at += kLanes) {
        const auto value = hn::LoadU(hn::Rebind<Cell, decltype(kTag)>(), cells.row(row) + at);
        if constexpr (!std::is_same_v<Total, Cell>) {
          totals = hn::Add(totals, hn::PromoteTo(kTag, value));
        } else if constexpr (kReduction == Reduction::sum) {
          totals = hn::Add(totals, value);
        } else {
          totals = kReduction == Reduction::min ? hn::Min(totals, value) : hn::Max(totals, value);
          numbers = hn::And(numbers, hn::Eq(value, value));
        }
      }
      for (; at < width; ++at) total = folded(kReduction, total, cells.row(row)[at]);
    }
    Total lanes[kLanes];
    hn::StoreU(totals, kTag, lanes);
    for (const Total lane : lanes) total = folded(kReduction, total, lane);
    return hn::AllTrue(kTag, numbers) ? total : std::numeric_limits<double>::quiet_NaN();
  }

  static double reduce(Reduction reduction, View<Cell> cells, Index height, Index width) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    if (reduction == Reduction::min) return fold<Reduction::min>(cells, height, width, kInfinity);
    if (reduction == Reduction::max) return fold<Reduction::max>(cells, height, width, -kInfinity);
    return fold<Reduction::sum>(cells, height, width, 0);
  }

  static bool all_finite(View<Cell> cells, Index height, Index width) {
    constexpr hn::ScalableTag<Cell> kTag;
    constexpr Index kLanes = hn::MaxLanes(kTag);
    const auto largest = hn::Set(kTag, std::numeric_limits<Cell>::max());
    auto finite = hn::Eq(largest, largest);
    for (Index row = 0; row < height; ++row) {
      Index at = 0;
      for (; at + kLanes <= width; at += kLanes) {
        finite = hn::And(finite, hn::Le(hn::Abs(hn::LoadU(kTag, cells.row(row) + at)), largest));
      }
      for (; at < width; ++at) {
        if (!std::isfinite(cells.row(row)[at])) return false;
      }
    }
    return hn::AllTrue(kTag, finite);
  }

  static void install(Kernels<Cell>& kernels) {
    kernels.reduce = reduce;
    kernels.all_finite = all_finite;
  }
};

void install_reduce_kernels(KernelTables& tables) {
  Reductions<float>::install(std::get<Kernels<float>>(tables));
  Reductions<double>::install(std::get<Kernels<double>>(tables));
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu {

HWY_EXPORT(install_reduce_kernels);
void choose_reduce_kernels(KernelTables& tables) { HWY_DYNAMIC_DISPATCH(install_reduce_kernels)(tables); }

}  // namespace cnum::cpu
#endif
