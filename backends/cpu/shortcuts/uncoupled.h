#pragma once

#include <memory>

#include "backends/cpu/shortcuts/uncoupled_kernel.h"
#include "backends/cpu/workers.h"
#include "backends/interface/run.h"
#include "backends/ir/networks.h"

namespace cnum::cpu {

// Whether A has at most its centre. Here a gene is that of a standard ir::EulerCnn.
bool is_uncoupled(const Gene& gene);

// Steps are only counted until a result is wanted, and are then taken in one pass.
std::unique_ptr<Run> run_uncoupled(Workers& workers, const UncoupledKernels& kernels, Gene gene);

}  // namespace cnum::cpu
