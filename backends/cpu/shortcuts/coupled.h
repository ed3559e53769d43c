#pragma once

#include <memory>

#include "backends/cpu/context.h"
#include "backends/cpu/shortcuts/tile_kernels.h"
#include "backends/interface/backend.h"

namespace cnum::cpu {

// Whether letting tiles sleep is exact for the gene, and its image is large and broad enough to gain from it.
bool may_sleep(const Gene& gene);

// Lets tiles sleep while most of them can, and steps all cells in passes while not.
std::unique_ptr<Run> evolve_with_sleep(Context& context, const TileKernelTables& kernels, const Gene& gene);

}  // namespace cnum::cpu
