// One Euler step of a gene of any radius, from a window of outputs in shared memory.
#pragma once

#include "backends/cuda/kernels/cells.h"
#include "backends/cuda/kernels/gene.h"

namespace CNUM_KERNELS {

// Loads the outputs of the tile and its halo, and gives the window's pitch.
template <class Real>
CNUM_DEVICE int load_window(const Stage& call, const Cells& cells, const Thread& thread, Real* window) {
  const Tiling& tiling = call.tiling;
  const Image& image = call.gene.image;
  const int height = std::min(tiling.tile_height, tiling.bottom - cells.top) + call.reach.up + call.reach.down;
  const int width = std::min(1 << tiling.width_log2, tiling.right - cells.left) + call.reach.left + call.reach.right;
  for (int i = thread.index(); i < height * width; i += thread.threads()) {
    window[i] = sample<Real>(
        image, image.width, cells.top - call.reach.up + i / width, cells.left - call.reach.left + i % width,
        [&](Index offset) { return saturated(read<Real>(call.gene.state, cells.channel, offset)); });
  }
  return width;
}

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Stage>& typed_call, const Thread& thread) {
  const Stage& call = typed_call;
  const GeneArguments& gene = call.gene;
  const Cells cells(call.tiling, thread.block(), thread);
  auto* window = static_cast<Real*>(thread.shared());
  const int pitch = load_window(call, cells, thread, window);
  thread.barrier();
  if (!cells.real[0]) return;

  const auto offset = [&](int k) { return cells.row[k] * gene.image.width + cells.col[k]; };
  const auto own = [&](const Operand& operand, int k) { return read<Real>(operand, cells.channel, offset(k)); };
  Real x[kCells];
  Real rate[kCells];
  int place[kCells];
  CNUM_UNROLL
  for (int k = 0; k < kCells; ++k) {
    x[k] = own(gene.state, k);
    rate[k] = own(gene.drive, k) - x[k];
    place[k] = (cells.row[k] - cells.top + call.reach.up) * pitch + cells.col[k] - cells.left + call.reach.left;
  }
  for (int i = 0; i < call.feedback.count; ++i) {
    const Weight& weight = call.feedback[i];
    const int shift = weight.down * pitch + weight.right;
    const Real factor = weight.value.as<Real>();
    CNUM_UNROLL
    for (int k = 0; k < kCells; ++k) rate[k] = std::fma(factor, window[place[k] + shift], rate[k]);
  }

  Real speed = 0;
  CNUM_UNROLL
  for (int k = 0; k < kCells; ++k) {
    if (!cells.real[k]) continue;
    const bool evolves = own(gene.mask, k) > 0;
    if (evolves && is_measured(gene, cells.row[k], cells.col[k])) speed = faster(gene, speed, x[k], rate[k]);
    give(gene, cells.channel, offset(k), evolves ? std::fma(call.step.as<Real>(), rate[k], x[k]) : x[k]);
  }
  report_speed(gene, speed);
}

}  // namespace CNUM_KERNELS
