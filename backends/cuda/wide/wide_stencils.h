// The device's part in taking wide stencils out of Maps and Steps.
#pragma once

#include "backends/cuda/context.h"
#include "backends/cuda/transforms.h"
#include "backends/interface/wide_stencils.h"

namespace cnum::cuda {

class CudaWideStencils final : public WideStencils {
 public:
  CudaWideStencils(Backend& backend, Context& context);

 private:
  std::unique_ptr<FourierSum> fourier_sum(const Taps& taps, const Shape& plane, Precision precision, bool is_periodic,
                                          double limit) override;
  ArrayPtr padded(const ArrayPtr& array, const Boundary& boundary, const Margin& margin, Precision precision) override;

  Context& context_;
  PlanCache<TransformSize, std::shared_ptr<Transforms>> transforms_;
};

}  // namespace cnum::cuda
