// What running a gene and learning one share.
#pragma once

#include <array>

#include "vm/instructions/call.h"

namespace cnum {

// What LEARN has found: for the identity of a gene, those of "z", "A" and "B" that were free. The compiler gives each
// call its gene's identity as a hidden operand, after the call's own options and before those of the `def`.
using LearnedWeights = std::map<std::string, std::map<std::string_view, Value>>;

// "z", "A" or "B": the call's own, else the learned one, else the def's. Null if there is none.
const Value* weights_of(const Call& call, std::string_view part);

// U, X0 and the bias.
using GeneFields = std::array<Value, 3>;
GeneFields gene_fields(const Call& call);

// The gene of a call that has the operands and options of gene_instruction(), with these names for two of them.
Gene gene_of(const Call& call, const Stepping& stepping, const GeneFields& fields, std::string_view bits = "bits",
             std::string_view seed = "seed");

const Instruction& learn_instruction();
// What a `def` in a block runs: its gene loses what it has learned.
const Instruction& forget_instruction();
// The hidden operand in which LEARN takes that option of a `def`; null if it has no use for it.
const Parameter* learn_operand_for(const Parameter& gene_option);

}  // namespace cnum
