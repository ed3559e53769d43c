// Before, between and after the Fourier transforms of a wide stencil.
//
// A transform spreads its rounding, and any NaN, over the whole plane. So cells that are not finite are left out of it,
// and each sum is reviewed against a survey of the cells. The device decides all of that, so the host never waits.
#pragma once

#include <cstring>

#include "backends/cuda/kernels/cells.h"
#include "backends/cuda/kernels/fourier_calls.h"
#include "backends/cuda/kernels/tensor.h"

namespace CNUM_KERNELS {

template <class Real>
CNUM_DEVICE Real source_cell(const Padding& call, Index row, Index col) {
  return sample<Real>(call.image, call.image.width, row, col,
                      [&](Index cell) { return load_cell<Real>(call.source, cell); });
}

template <class Real>
CNUM_DEVICE Survey::Kind kind_of_cell(Real cell) {
  if (cell == 0) return Survey::kZero;
  if (!std::isfinite(cell)) return Survey::kNotFinite;
  const Real grains = cell * Survey::kGrains;
  return grains == std::rint(grains) ? Survey::kOnGrid : Survey::kOffGrid;
}

// Most threads bring nothing new, and looking first spares them the atomic operation.
CNUM_DEVICE void raise_to(std::int64_t* negated, std::int64_t value) {
  if (-value < load_fresh(negated)) atomic_min(negated, -value);
}

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Pad>& call, const Thread& thread) {
  const Margin& margin = call.margin;
  const Survey& survey = call.survey;
  for_own_cells(Survey::patches_along(call.height) * call.width, thread, [&](Index band) {
    const Index col = take_digit(band, call.width);
    const Index top = band * Survey::kSide;
    Real largest = 0;
    Survey::Kind worst = Survey::kZero;
    for (Index row = top; row < top + Survey::kSide && row < call.height; ++row) {
      const bool is_read =
          row < call.image.height + margin.up + margin.down && col < call.image.width + margin.left + margin.right;
      Real cell = is_read ? source_cell<Real>(call, row - margin.up, col - margin.left) : 0;
      const Survey::Kind kind = kind_of_cell(cell);
      if (kind == Survey::kNotFinite && survey.numbers != nullptr) cell = 0;
      static_cast<Real*>(call.plane)[row * call.width + col] = cell;
      largest = std::fmax(largest, std::abs(cell));
      if (kind > worst) worst = kind;
    }
    if (survey.numbers == nullptr) return;
    raise_to(survey.largest(), bits_of(largest));
    raise_to(survey.kind(), worst);
    raise_to(survey.kind_at(top, col), worst);
  });
}

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Correlate>& call, const Thread& thread) {
  using Complex = Pack<Real, 2>;
  const Real scale = call.scale.template as<Real>();
  for_own_cells(call.frequencies, thread, [&](Index frequency) {
    const Complex a = static_cast<const Complex*>(call.spectrum)[frequency];
    const Complex b = static_cast<const Complex*>(call.weights)[frequency];
    static_cast<Complex*>(call.spectrum)[frequency] = {
        {(a.at[0] * b.at[0] + a.at[1] * b.at[1]) * scale, (a.at[1] * b.at[0] - a.at[0] * b.at[1]) * scale}};
  });
}

template <class Real>
class Reviewer {
 public:
  CNUM_DEVICE explicit Reviewer(const Review& call)
      : call_(call), step_(call.step.as<Real>()), worst_(-*call.survey.kind()) {
    const std::int64_t bits = -*call.survey.largest();
    double wide_largest = 0;
    memcpy(&wide_largest, &bits, sizeof bits);
    const auto largest = static_cast<Real>(wide_largest);
    const Real weight = call.total_weight.as<Real>();
    bound_ = largest * weight;
    is_in_range_ = is_moderate(largest) && is_moderate(weight) && is_moderate(bound_);
  }

  CNUM_DEVICE Real sum_at(Index row, Index col) const {
    const Real sum = static_cast<const Real*>(call_.plane)[row * call_.width + col];
    if (is_in_range_ && worst_ != Survey::kNotFinite && step_ == 0 && std::abs(sum) >= kDoubtful * bound_) return sum;
    const bool rounds = is_in_range_ && bound_ <= kMostSteps * step_;
    const std::int64_t kind = rounds && worst_ == Survey::kOnGrid ? worst_ : worst_near(row, col);
    if (kind == Survey::kZero) return 0;
    if (rounds && kind == Survey::kOnGrid) return std::rint(sum / step_) * step_ + 0;  // Never -0.
    return by_taps(row, col, is_in_range_ && kind != Survey::kNotFinite, sum);
  }

 private:
  static constexpr bool kIsSingle = sizeof(Real) == sizeof(float);
  // A sum of up to this many steps is off by far less than half a step.
  static constexpr Real kMostSteps = 0x1p44;
  // Terms that add up to less than this share of the bound have too few right digits.
  static constexpr Real kDoubtful = kIsSingle ? 0x1p-12 : 0x1p-16;
  static constexpr Real kLargest = kIsSingle ? 0x1p80 : 0x1p950;

  // With such sizes a transform neither overflows nor loses digits to denormal numbers.
  CNUM_DEVICE static bool is_moderate(Real size) { return size >= 1 / kLargest && size <= kLargest; }

  // Calls visit(place) for a place in each patch that [first, first + more] meets, going round a side of that length.
  template <class Visit>
  CNUM_DEVICE static void for_patches(Index first, Index more, Index length, Visit visit) {
    for (Index place = first; more >= 0;) {
      visit(place);
      const Index edge = (place / Survey::kSide + 1) * Survey::kSide;
      more -= (edge < length ? edge : length) - place;
      place = edge < length ? edge : 0;
    }
  }

  // Of the patches that the cell's stencil meets.
  CNUM_DEVICE std::int64_t worst_near(Index row, Index col) const {
    const Margin& reach = call_.margin;
    std::int64_t worst = Survey::kZero;
    for_patches(row, reach.up + reach.down, call_.height, [&](Index patch_row) {
      for_patches(col, reach.left + reach.right, call_.width, [&](Index patch_col) {
        const std::int64_t kind = -*call_.survey.kind_at(patch_row, patch_col);
        if (kind > worst) worst = kind;
      });
    });
    return worst;
  }

  // Settles for the transform's sum, if it may, once the terms show that tap by tap would be no better: they are large
  // enough, and their sum need not be exact.
  CNUM_DEVICE Real by_taps(Index row, Index col, bool may_settle, Real transformed) const {
    Real sum = 0;
    Real sizes = 0;
    bool is_inexact = step_ == 0;
    for (int i = 0; i < call_.taps && !std::isnan(sum); ++i) {
      const Weight& tap = call_.weights[i];
      const Real cell = source_cell<Real>(call_, row + tap.down, col + tap.right);
      sum = std::fma(tap.value.as<Real>(), cell, sum);
      sizes += std::abs(tap.value.as<Real>() * cell);
      is_inexact = is_inexact || kind_of_cell(cell) == Survey::kOffGrid;
      if (may_settle && is_inexact && sizes >= kDoubtful * bound_) return transformed;
    }
    return sum;
  }

  const Review& call_;
  Real step_;
  std::int64_t worst_;
  Real bound_;  // Of every sum's size.
  bool is_in_range_;
};

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Review>& call, const Thread& thread) {
  const Reviewer<Real> reviewer(call);
  for_own_cells(call.image.height * call.image.width, thread, [&](Index cell) {
    Index row = cell;
    const Index col = take_digit(row, call.image.width);
    store_cell(call.result, cell, reviewer.sum_at(row, col));
  });
}

}  // namespace CNUM_KERNELS
