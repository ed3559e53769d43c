#pragma once

#include <memory>

#include "backends/cuda/context.h"
#include "backends/interface/backend.h"

namespace cnum::cuda {

// Whether start_gene() can run this gene of a standard ir::EulerCnn.
bool has_gene_kernel(const Gene& gene);

std::unique_ptr<Run> start_gene(Context& context, Gene gene);

}  // namespace cnum::cuda
