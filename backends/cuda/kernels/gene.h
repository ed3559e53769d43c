// What the gene kernels share: reading operands, judging a cell, and giving results.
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

template <class Real>
CNUM_DEVICE bool is_moving(const GeneArguments& gene, Real x, Real rate) {
  return !(std::abs(rate) < gene.status.tolerance.as<Real>()) && !(gene.holds && is_held(x, rate));
}

template <class Real>
CNUM_DEVICE void give(const GeneArguments& gene, Index channel, Index offset, Real x) {
  if (gene.next_state != nullptr) channel_of<Real>(gene.next_state, gene.image, channel)[offset] = x;
  if (gene.output != nullptr) channel_of<Real>(gene.output, gene.image, channel)[offset] = saturated(x);
  if (gene.status.finite && !std::isfinite(x)) gene.status.flags->diverged = gene.status.epoch;
}

CNUM_DEVICE void report_moving(const GeneArguments& gene) { gene.status.flags->moving = gene.status.epoch; }

}  // namespace CNUM_KERNELS
