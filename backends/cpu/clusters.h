#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/routine.h"

namespace cnum::cpu {

// Appends the cheapest clusters that cover `taps` of the value in `blank`. With `by_rows`, no cluster has two rows.
void add_clusters(const TapCluster& blank, Taps taps, bool by_rows, std::vector<TapCluster>& clusters);

// Two templates that, applied one after the other, make a third.
struct Factors {
  Taps column;
  Taps row;
};

// If `taps` has such factors within rounding, and they are quicker.
std::optional<Factors> separate(const Taps& taps, Precision precision);

}  // namespace cnum::cpu
