// Compiled kernels on disk, in cnum/kernels under $XDG_CACHE_HOME or ~/.cache. The cache only saves time: an entry
// that is damaged is compiled again, and a folder that cannot be written is no error.
#pragma once

#include "backends/cuda/jit/compiler.h"

namespace cnum::cuda {

// compiler.compile(source), unless the cache has it.
Binary compile_cached(const Compiler& compiler, const std::string& source);

}  // namespace cnum::cuda
