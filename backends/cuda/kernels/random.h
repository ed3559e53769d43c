#pragma once

#include "backends/base/random.h"
#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/kernels/platform.h"

namespace CNUM_KERNELS {

CNUM_DEVICE void run(const Random& call, const Thread& thread) {
  const Noise& noise = call.noise;
  const Index count = noise.shape.height * noise.shape.width * noise.shape.channels;
  const Index stride = Index{thread.blocks()} * thread.threads();
  for (Index i = Index{thread.block()} * thread.threads() + thread.index(); i < count; i += stride) {
    const bool uniform = noise.distribution == Noise::Distribution::uniform;
    const double value = noise.offset + noise.scale * (uniform ? uniform_at(noise.key, i) : normal_at(noise.key, i));
    if (noise.precision == Precision::f32) {
      static_cast<float*>(call.cells)[i] = static_cast<float>(value);
    } else {
      static_cast<double*>(call.cells)[i] = value;
    }
  }
}

}  // namespace CNUM_KERNELS
