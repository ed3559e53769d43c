// What the gene kernels share: reading operands, measuring a cell, and giving results.
#pragma once

#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/kernels/platform.h"

namespace CNUM_KERNELS {

// `offset` counts cells within the channel.
template <class Real>
CNUM_DEVICE Real read(const Operand& operand, Index channel, Index offset) {
  if (operand.cells == nullptr) return operand.value.as<Real>();
  return static_cast<const Real*>(operand.cells)[channel * operand.channel_pitch + offset];
}

template <class Real>
CNUM_DEVICE Real* channel_of(void* result, const Image& image, Index channel) {
  return static_cast<Real*>(result) + channel * image.height * image.width;
}

template <class Real>
CNUM_DEVICE bool is_held(Real x, Real rate) {
  return (x >= 1 && x + rate >= 1) || (x <= -1 && x + rate <= -1);
}

// The larger of `speed` and the cell's own, which is infinite for NaN.
template <class Real>
CNUM_DEVICE Real faster(const GeneArguments& gene, Real speed, Real x, Real rate) {
  return gene.holds && is_held(x, rate) ? speed : std::fmax(speed, std::fmin(std::abs(rate), Real{INFINITY}));
}

CNUM_DEVICE bool is_measured(const GeneArguments& gene, int row, int col) {
  return gene.status.speed && gene.status.rows.holds(row) && gene.status.cols.holds(col);
}

template <class Real>
CNUM_DEVICE void give(const GeneArguments& gene, Index channel, Index offset, Real x) {
  if (gene.next_state != nullptr) channel_of<Real>(gene.next_state, gene.image, channel)[offset] = x;
  if (gene.output != nullptr) channel_of<Real>(gene.output, gene.image, channel)[offset] = saturated(x);
  if (gene.status.finite && !std::isfinite(x)) gene.status.flags->diverged = gene.status.epoch;
}

// Few threads beat the largest so far, so few need the atomic operation.
CNUM_DEVICE void report_speed(const GeneArguments& gene, double speed) {
  std::int64_t* largest = &gene.status.flags->speed;
  if (speed > 0 && -bits_of(speed) < load_fresh(largest)) atomic_min(largest, -bits_of(speed));
}

}  // namespace CNUM_KERNELS
