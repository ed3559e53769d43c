// Moves one register against its gradient. Its state stays on the back end, as the register does.
#pragma once

#include "vm/values/tracer.h"

namespace cnum {

class Optimiser {
 public:
  Optimiser(bool is_adam, bool normalizes) : is_adam_(is_adam), normalizes_(normalizes) {}

  // `steepest` is the largest size of the gradient's cells.
  Value moved(Tracer& tracer, const Value& value, Value gradient, double steepest, double rate);

 private:
  bool is_adam_;
  bool normalizes_;
  double moves_ = 0;
  Value mean_ = Number{0};
  Value size_ = Number{0};  // The root of the mean square, which overflows no sooner than the gradient.
};

}  // namespace cnum
