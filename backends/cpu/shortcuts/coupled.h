#pragma once

#include <memory>

#include "backends/cpu/folded.h"
#include "backends/cpu/shortcuts/tile_kernels.h"

namespace cnum::cpu {

// Whether letting tiles sleep is exact for the gene of a standard ir::EulerCnn, and its image is large and broad enough
// to gain from it.
bool may_sleep(const Gene& gene);

// Lets tiles sleep while most of them can, and has `plan` step all cells while not.
std::unique_ptr<Run> run_with_sleep(std::shared_ptr<FoldedPlan> plan, const TileKernelTables& kernels, Gene gene,
                                    ir::Parameters parameters);

}  // namespace cnum::cpu
