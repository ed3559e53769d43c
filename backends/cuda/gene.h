#pragma once

#include <memory>

#include "backends/cuda/context.h"
#include "backends/interface/backend.h"

namespace cnum::cuda {

// Whether start_gene() can run it. The others go through start_as_dynamics().
bool has_gene_kernel(const Gene& gene);

std::unique_ptr<Run> start_gene(Context& context, const Gene& gene);

}  // namespace cnum::cuda
