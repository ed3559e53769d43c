// An uncoupled gene from input to output in one launch: B * u, then every step in registers.
#pragma once

#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/kernels/cells.h"

namespace CNUM_KERNELS {

// `offset` counts cells within the channel.
template <class Real>
CNUM_DEVICE Real read(const Operand& operand, Index channel, Index offset) {
  if (operand.cells == nullptr) return operand.value.as<Real>();
  return static_cast<const Real*>(operand.cells)[channel * operand.channel_pitch + offset];
}

template <class Real>
CNUM_DEVICE Real* channel_of(void* result, const Image& image, Index channel) {
  return static_cast<Real*>(result) + channel * image.height * image.width;
}

template <class Real>
CNUM_DEVICE bool is_held(Real x, Real rate) {
  return (x >= 1 && x + rate >= 1) || (x <= -1 && x + rate <= -1);
}

// The larger of `speed` and the cell's own, which is infinite for NaN.
template <class Real>
CNUM_DEVICE Real faster(const Uncoupled& call, Real speed, Real x, Real rate) {
  return call.holds && is_held(x, rate) ? speed : std::fmax(speed, std::fmin(std::abs(rate), Real{INFINITY}));
}

CNUM_DEVICE bool is_measured(const Uncoupled& call, int row, int col) {
  return call.status.speed && call.status.rows.holds(row) && call.status.cols.holds(col);
}

template <class Real>
CNUM_DEVICE void give(const Uncoupled& call, Index channel, Index offset, Real x) {
  if (call.next_state != nullptr) channel_of<Real>(call.next_state, call.image, channel)[offset] = x;
  if (call.output != nullptr) channel_of<Real>(call.output, call.image, channel)[offset] = saturated(x);
  if (call.status.finite && !std::isfinite(x)) call.status.flags->diverged = call.status.epoch;
}

// Few threads beat the largest so far, so few need the atomic operation.
CNUM_DEVICE void report_speed(const Uncoupled& call, double speed) {
  std::int64_t* largest = &call.status.flags->speed;
  if (speed > 0 && -bits_of(speed) < load_fresh(largest)) atomic_min(largest, -bits_of(speed));
}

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
    bool held = call.holds;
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
  const auto offset = [&](int k) { return cells.row[k] * call.image.width + cells.col[k]; };
  Pack<Real> start;
  Pack<Real> drive;
  UncoupledCell<Real> own[kCells];
  CNUM_UNROLL
  for (int k = 0; k < kCells; ++k) {
    start.at[k] = read<Real>(call.state, cells.channel, offset(k));
    drive.at[k] = read<Real>(call.bias, cells.channel, offset(k)) + call.z.as<Real>();
    own[k].evolves = read<Real>(call.mask, cells.channel, offset(k)) > 0;
  }
  if (call.control.count > 0) gather<Real>(call.image, call.input, call.control, 0, call.control.count, cells, drive);
  CNUM_UNROLL
  for (int k = 0; k < kCells; ++k) own[k] = {start.at[k], drive.at[k], call.feedback.as<Real>(), own[k].evolves};

  take_steps(call, own);

  Real speed = 0;
  CNUM_UNROLL
  for (int k = 0; k < kCells; ++k) {
    if (!cells.real[k]) continue;
    const UncoupledCell<Real>& cell = own[k];
    give(call, cells.channel, offset(k), cell.evolves ? cell.x : start.at[k]);
    if (call.whole_drive != nullptr)
      channel_of<Real>(call.whole_drive, call.image, cells.channel)[offset(k)] = cell.drive;
    if (cell.evolves && is_measured(call, cells.row[k], cells.col[k]))
      speed = faster(call, speed, cell.x, cell.rate(cell.x));
  }
  report_speed(call, speed);
}

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Uncoupled>& call, const Thread& thread) {
  const Cells cells(call.tiling, thread.block(), thread);
  if (cells.real[0]) run_cells<Real>(call, cells);
}

}  // namespace CNUM_KERNELS
