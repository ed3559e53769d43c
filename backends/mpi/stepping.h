#pragma once

#include "backends/cpu/context.h"
#include "backends/mpi/ranks.h"

namespace cnum::mpi {

// In rounds of several steps. While the halos of a round travel, a rank steps its part as if that were the whole image.
// It then steps a strip around each border that this got wrong, and mends the part from those.
// The gene has neither `bits` nor `mismatch`.
std::unique_ptr<Run> evolve(Ranks& ranks, cpu::Context& machine, const Gene& gene);
std::unique_ptr<Run> evolve(Ranks& ranks, cpu::Context& machine, const Dynamics& dynamics);

}  // namespace cnum::mpi
