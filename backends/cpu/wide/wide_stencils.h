// The CPU's part in taking wide stencils out of Maps and Steps.
#pragma once

#include "backends/cpu/wide/fourier_sum.h"
#include "backends/interface/wide_stencils.h"

namespace cnum::cpu::wide {

class CpuWideStencils final : public WideStencils {
 public:
  // `backend` keeps HostArrays.
  CpuWideStencils(Backend& backend, Workers& workers) : WideStencils(backend, kMostKeptCells), workers_(workers) {}

 private:
  class Sum;
  static constexpr Index kMostKeptCells = Index{1} << 23;

  std::unique_ptr<FourierSum> fourier_sum(const Taps& taps, const Shape& plane, Precision precision, bool is_periodic,
                                          double limit) override;
  ArrayPtr padded(const ArrayPtr& array, const Boundary& boundary, const Margin& margin, Precision precision) override;
  bool splits_stencils(const ir::Step& step) const override;

  Workers& workers_;
  FourierTables kernels_ = choose_fourier_kernels();
};

}  // namespace cnum::cpu::wide
