#pragma once

#include <memory>

#include "backends/interface/backend.h"

namespace cnum {

// Runs any gene through the back end's own map, noise and dynamics. A back end thus needs kernels of its own only for
// the kinds of gene that it can run faster.
std::unique_ptr<Run> start_as_dynamics(Backend& backend, const Gene& gene);

// B * u + z + bias, with the gene's mismatch but not its `bits`.
ArrayPtr feed_forward_of(Backend& backend, Gene gene);

}  // namespace cnum
