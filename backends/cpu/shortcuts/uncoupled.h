#pragma once

#include <memory>

#include "backends/cpu/part_run.h"
#include "backends/cpu/shortcuts/uncoupled_kernel.h"
#include "backends/cpu/workers.h"

namespace cnum::cpu {

// Whether the gene takes Euler steps with the standard output function, and A has at most its centre.
bool is_uncoupled(const Gene& gene);

// Steps are only counted until a result is wanted, and are then taken in one pass.
std::unique_ptr<PartRun> evolve_uncoupled(Workers& workers, const UncoupledKernels& kernels, const Gene& gene);

}  // namespace cnum::cpu
