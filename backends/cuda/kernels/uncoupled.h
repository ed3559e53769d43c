// An uncoupled gene from input to output in one launch: B * u, then every step in registers. With no steps, it gives
// a coupled gene its drive.
#pragma once

#include "backends/cuda/kernels/cells.h"
#include "backends/cuda/kernels/gene.h"

namespace CNUM_KERNELS {

template <class Real>
struct UncoupledCell {
  CNUM_DEVICE Real rate(Real at) const { return std::fma(feedback, saturated(at), drive - at); }
  CNUM_DEVICE void step(Real h) { x = std::fma(h, rate(x), x); }

  Real x;
  Real drive;
  Real feedback;
  bool evolves;
};

// Once all of a thread's cells are held, each only relaxes toward a constant, and the remaining steps are one.
template <class Real>
CNUM_DEVICE void take_steps(const Uncoupled& call, UncoupledCell<Real> (&own)[kCells]) {
  constexpr int kStepsBetweenLooks = 8;
  for (std::int64_t left = call.steps; left > 0; left -= kStepsBetweenLooks) {
    bool held = call.gene.holds;
    CNUM_UNROLL
    for (int k = 0; k < kCells; ++k) held = held && (!own[k].evolves || is_held(own[k].x, own[k].rate(own[k].x)));
    if (held) {
      const Real leap = -std::expm1(static_cast<Real>(left) * call.log_decay.as<Real>());
      CNUM_UNROLL
      for (int k = 0; k < kCells; ++k) own[k].step(leap);
      return;
    }
    for (int steps = left < kStepsBetweenLooks ? static_cast<int>(left) : kStepsBetweenLooks; steps > 0; --steps) {
      CNUM_UNROLL
      for (int k = 0; k < kCells; ++k) own[k].step(call.step.as<Real>());
    }
  }
}

template <class Real>
CNUM_DEVICE void run_cells(const Uncoupled& call, const Cells& cells) {
  const GeneArguments& gene = call.gene;
  const auto offset = [&](int k) { return cells.row[k] * gene.image.width + cells.col[k]; };
  Pack<Real> start;
  Pack<Real> drive;
  UncoupledCell<Real> own[kCells];
  CNUM_UNROLL
  for (int k = 0; k < kCells; ++k) {
    start.at[k] = read<Real>(gene.state, cells.channel, offset(k));
    drive.at[k] = read<Real>(gene.drive, cells.channel, offset(k)) + call.z.as<Real>();
    own[k].evolves = read<Real>(gene.mask, cells.channel, offset(k)) > 0;
  }
  if (call.control.count > 0) gather<Real>(gene.image, call.input, call.control, 0, call.control.count, cells, drive);
  CNUM_UNROLL
  for (int k = 0; k < kCells; ++k) own[k] = {start.at[k], drive.at[k], call.feedback.as<Real>(), own[k].evolves};

  take_steps(call, own);

  Real speed = 0;
  CNUM_UNROLL
  for (int k = 0; k < kCells; ++k) {
    if (!cells.real[k]) continue;
    const UncoupledCell<Real>& cell = own[k];
    give(gene, cells.channel, offset(k), cell.evolves ? cell.x : start.at[k]);
    if (call.whole_drive != nullptr)
      channel_of<Real>(call.whole_drive, gene.image, cells.channel)[offset(k)] = cell.drive;
    if (cell.evolves && is_measured(gene, cells.row[k], cells.col[k]))
      speed = faster(gene, speed, cell.x, cell.rate(cell.x));
  }
  report_speed(gene, speed);
}

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Uncoupled>& call, const Thread& thread) {
  const Cells cells(call.tiling, thread.block(), thread);
  if (cells.real[0]) run_cells<Real>(call, cells);
}

}  // namespace CNUM_KERNELS
