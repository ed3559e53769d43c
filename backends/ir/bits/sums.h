// Weighted sums, by carry-save adders.
#pragma once

#include <optional>

#include "backends/ir/bits/tabulated.h"

namespace cnum::ir::bits {

// A stencil of a value. A plain term has one tap, on the cell itself.
struct Addend {
  Tabulated value;
  Taps taps;
};

// Nothing unless floats would give the sum exactly, in any order. A sum of zero is +0.
std::optional<Tabulated> sum_of(Circuit& circuit, std::span<const Addend> addends);

// Likewise, for one stencil.
std::optional<Tabulated> stencil_of(Circuit& circuit, const Tabulated& value, const Taps& taps);

}  // namespace cnum::ir::bits
