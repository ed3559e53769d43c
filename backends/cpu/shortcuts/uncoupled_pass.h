#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/host_array.h"
#include "backends/cpu/shortcuts/uncoupled_kernel.h"
#include "backends/cpu/workers.h"
#include "backends/interface/run.h"

namespace cnum::cpu {

// Takes each cell of an uncoupled gene from X0 through any number of steps, piece by piece. Arrays are used where they
// lie, but for the strips that the boundary or a ragged end touches.
template <class Cell>
class UncoupledPass {
 public:
  // The gene must outlive it, and may get another X0 between calls.
  UncoupledPass(Workers& workers, const UncoupledKernel<Cell>& kernel, const Gene& gene);

  // Writes y and x after those steps. Either array may be null, and `state` may be X0.
  Findings run(std::int64_t steps, HostArray* output, HostArray* state);
  // As Run::measure().
  double speed_after(std::int64_t steps, double enough, const Rect& cells);
  Run::Probe probe_after(std::int64_t steps, Index row, Index col);

 private:
  using Job = UncoupledJob<Cell>;
  // A thread has room for a piece of each.
  enum Room : std::uint8_t { kInput, kBias, kMask, kStart, kOutput, kState, kRooms };

  struct Task {
    Job job;
    HostArray* output = nullptr;
    HostArray* state = nullptr;
    std::optional<Rect> area;  // Of the canvas, if not all of it.
  };

  Job job_of(std::int64_t steps) const;
  int threads_for(const Job& job);
  View<Cell> room(Room which, int worker);
  Findings run_piece(const Task& task, Index piece, int worker);
  Findings run_strip(Task task, Index channel, const Rect& area, int worker);

  Workers& workers_;
  UncoupledKernel<Cell> kernel_;
  const Gene& gene_;
  Canvas canvas_;
  Margin reach_;  // Of B on the canvas.
  std::vector<typename Job::Weight> control_;
  Index piece_width_;
  Index piece_height_;
  Index pieces_;
  Index moving_piece_ = 0;                      // Where a cell was last seen moving.
  std::vector<std::optional<Buffer>> scratch_;  // One a thread.
};

}  // namespace cnum::cpu
