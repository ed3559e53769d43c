// A gene's equation, with `bits` and `mismatch`.
#pragma once

#include "backends/ir/passes/form.h"

namespace cnum::ir {

// Fills in the call's equations, with their parameters and fields. Gives the stepping that they need.
Stepping separate_gene(const Gene& gene, Separated& call);

// x', or in fixed point the next x. Adds the gene's setup and output to `step`.
Expression gene_rate(const Form& form, Step& step);

}  // namespace cnum::ir
