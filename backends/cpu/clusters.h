#pragma once

#include <vector>

#include "backends/cpu/routine.h"

namespace cnum::cpu {

// Appends the cheapest clusters that cover `taps` of the value in `blank`. With `by_rows`, no cluster has two rows.
void add_clusters(const TapCluster& blank, minivm::Stencil taps, bool by_rows, std::vector<TapCluster>& clusters);

}  // namespace cnum::cpu
