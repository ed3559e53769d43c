#pragma once

#include "backends/cpu/machine.h"
#include "backends/mpi/crew.h"

namespace cnum::mpi {

// In rounds of several steps. While the halos of a round travel, a rank steps its part as if that were the whole image.
// It then steps a strip around each rim that this got wrong, and mends the part from those.
// The gene has neither `bits` nor `mismatch`.
std::unique_ptr<Evolution> evolve(Crew& crew, cpu::Machine& machine, const Gene& gene);
std::unique_ptr<Evolution> evolve(Crew& crew, cpu::Machine& machine, const Dynamics& dynamics);

}  // namespace cnum::mpi
