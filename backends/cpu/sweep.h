#pragma once

#include <memory>
#include <span>

#include "backends/cpu/context.h"
#include "backends/cpu/host_array.h"
#include "backends/cpu/routine.h"

namespace cnum::cpu {

// What a routine reads in one call.
struct Operands {
  std::span<const Field> inputs;
  Parameters parameters;
  bool may_flush = false;  // As a Map's.
};

// Passes of a routine with one output over a canvas. The canvas is cut into pieces, and those are shared out in chunks;
// neither depends on the number of threads, so nor does the order of a sum.
class Sweep {
 public:
  static std::unique_ptr<Sweep> make(Context& context, const Canvas& canvas, Routine routine, Precision precision);
  virtual ~Sweep() = default;

  virtual ArrayPtr compute(const Operands& operands, const Shape& shape) = 0;
  virtual double reduce(const Operands& operands, Reduction reduction) = 0;
  // The largest value in `area` of the image, or the first found that is not below `enough`. It looks first where the
  // last call found one.
  virtual double largest(const Operands& operands, const Rect& area, double enough) = 0;
  // Of the first channel of an image of that width.
  virtual double at(const Operands& operands, Index row, Index col, Index width) = 0;
};

}  // namespace cnum::cpu
