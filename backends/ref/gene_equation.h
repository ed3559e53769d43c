#pragma once

#include <memory>

#include "backends/ref/evolve.h"

namespace cnum::ref {

// For a gene with `bits`, the equation gives the next state and so needs Method::discrete.
std::unique_ptr<Equation> gene_equation(const Gene& gene, Index channel);

}  // namespace cnum::ref
