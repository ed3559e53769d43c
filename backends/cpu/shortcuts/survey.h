#pragma once

#include "backends/ir/networks.h"

namespace cnum::cpu {

// Whether a sample of the gene's tiles, with x = `state`, suggests that at most `share` of all hold a cell that is not
// at rest. The sample depends on the image's shape alone.
bool few_tiles_are_restless(const Gene& gene, const Field& state, double share);

}  // namespace cnum::cpu
