// How the tiles of the generated kernel cover an image, and how many steps a launch takes.
#pragma once

#include <optional>

#include "backends/cuda/bits/arguments.h"
#include "backends/ir/bits/rule.h"

namespace cnum::cuda::bits {

// `run` is a Source's. Nothing if the rule reads so far that no tile has room for its halo.
std::optional<Cover> cover_of(const ir::bits::Rule& rule, int run, const Shape& shape, int processors);

}  // namespace cnum::cuda::bits
