// Recognises Euler steps of x' = -x + sum(A * y) + w, where y depends on the cell's own x alone and w is constant.
// Back ends have their fastest kernels for these, whether they were written as a gene or as dynamics.
#pragma once

#include "backends/ir/networks.h"
#include "backends/ir/step.h"

namespace cnum::ir {

struct EulerCnn {
  // An `input` node names a field here, and a `parameter` node a number.
  using Source = minivm::Node;

  ParameterId step = 0;
  minivm::Stencil feedback;
  std::optional<minivm::Graph> output;  // The y that A weighs; none means sat(x).
  minivm::Stencil control;              // w = sum(control * input) + z + bias.
  Source input, z, bias, start;
  Source drive;  // w as the stage reads it, perhaps from the setup.

  static std::optional<EulerCnn> of(const Step& step);

  // One run of it, but for the output function.
  Gene gene(const Step& whole, const Arrays& fields, const Parameters& parameters) const;
  // Whether that gene is all there is to the step: the output is sat(x), and kSpeed excuses just the held cells.
  bool is_standard(const Step& whole, const Parameters& parameters) const;
};

}  // namespace cnum::ir
