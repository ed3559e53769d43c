// What running a gene and learning one share.
#pragma once

#include <array>

#include "vm/instructions/call.h"

namespace cnum {

// U, X0 and the bias.
using GeneFields = std::array<Value, 3>;
GeneFields gene_fields(const Call& call);

// The gene of a call that has the operands and options of gene_instruction(), with these names for two of them.
Gene gene_of(const Call& call, const Stepping& stepping, const GeneFields& fields, std::string_view bits = "bits",
             std::string_view seed = "seed");

const Instruction& learn_instruction();
// The hidden operand in which LEARN takes that option of a `def`; null if it has no use for it.
const Parameter* learn_operand_for(const Parameter& gene_option);

}  // namespace cnum
