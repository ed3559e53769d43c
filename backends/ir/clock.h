// Gives a run the parameters that change from step to step. The host works them out in doubles, once for all cells.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "backends/ir/step.h"

namespace cnum::ir {

// Writes the varying parameters of a step, counted from the run's start. It is also asked for the step after the last.
using Timetable = std::function<void(std::int64_t step, std::span<double> values)>;

class Clock {
 public:
  Clock() = default;  // Nothing varies.
  Clock(ParameterId first, int count, Timetable timetable)
      : first_(first), count_(count), timetable_(std::move(timetable)) {}

  void advance(std::int64_t steps) { step_ += steps; }

  // Puts in the values of the present step, or of one so far ahead.
  void set(Parameters& parameters, std::int64_t ahead = 0) const {
    if (count_ > 0) timetable_(step_ + ahead, std::span(parameters).subspan(first_, count_));
  }

  // A row of values for each step from the present one on.
  std::vector<double> table(std::int64_t steps) const {
    std::vector<double> rows(steps * count_);
    for (std::int64_t ahead = 0; count_ > 0 && ahead < steps; ++ahead)
      timetable_(step_ + ahead, std::span(rows).subspan(ahead * count_, count_));
    return rows;
  }

 private:
  ParameterId first_ = 0;
  int count_ = 0;
  Timetable timetable_;
  std::int64_t step_ = 0;
};

}  // namespace cnum::ir
