// A stencil by Fourier transforms on a device. Each channel is padded and transformed whole; kernels/fourier.h says how
// the sums are kept right.
#pragma once

#include "backends/cuda/context.h"
#include "backends/cuda/transforms.h"
#include "backends/interface/wide_stencils.h"

namespace cnum::cuda {

class PaddedSum final : public FourierSum {
 public:
  static TransformSize size_for(const Taps& taps, const Shape& plane, Precision precision, bool is_periodic);
  // As cost() will be.
  static double cost_of(const TransformSize& size, const Device::Description& device);

  // `transforms` are of size_for() these taps, whose weights are finite.
  PaddedSum(const Context& context, std::shared_ptr<Transforms> transforms, Taps taps, Precision precision);

  double cost() const override { return cost_of(size_, context_.device().description()); }
  Index kept_cells() const override { return size_.cells(); }
  ArrayPtr of(const ArrayPtr& operand, const Boundary& boundary) override;

 private:
  void upload_weights(void* plane, void* work);

  const Context& context_;
  std::shared_ptr<Transforms> transforms_;
  TransformSize size_;
  Taps taps_;  // The heaviest first.
  Margin reach_;
  double unit_;
  double total_weight_ = 0;
  Buffer weights_;
  Buffer weights_spectrum_;  // Null until the first sum.
};

// Launches Pad, for a plane of that precision.
void fill_plane(const Context& context, const Padding& padding, Precision precision);

}  // namespace cnum::cuda
