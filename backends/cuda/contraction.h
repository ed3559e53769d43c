// Which operations of a stage share a multiply-add. The interpreter and generated kernels both follow this, so that
// they give the same bits.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/ir/step.h"

namespace cnum::cuda {

struct Contraction {
  enum class Kind : std::uint8_t {
    none,
    product_plus,   // a * b + c
    product_minus,  // a * b - c
    minus_product,  // c - a * b
    stencil_plus,   // The sum of `absorbed`, which starts from a and not from 0.
  };
  Kind kind = Kind::none;
  minivm::NodeId absorbed = 0;           // An operand that nothing else reads, and which is never computed alone.
  std::vector<minivm::NodeId> operands;  // a, b and c: the values of its own cell that the node then reads.
};

inline bool may_contract(const ir::Step& step) { return !step.is_exact && !step.fraction_bits; }

// One for each node. Unless `contracts`, each is Kind::none.
std::vector<Contraction> contractions_of(const minivm::Graph& graph, bool contracts);

// For each node, how many times cells must have heard from other cells before it can be read.
std::vector<int> phases_of(const minivm::Graph& graph);

}  // namespace cnum::cuda
