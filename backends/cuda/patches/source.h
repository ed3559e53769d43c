#pragma once

#include "backends/cuda/jit/compiler_queue.h"
#include "backends/cuda/patches/layout.h"

namespace cnum::cuda {

// Its arguments are a Frame; a Source for each loaded field; two arrays for each layer, of which the first gets the
// result; the boundary's value; and the program's numbers. It holds neither numbers nor the image's size.
KernelSource source_of(const PatchProgram& program, const Layout& layout);

}  // namespace cnum::cuda
