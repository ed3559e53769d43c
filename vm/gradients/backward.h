// What the rules of a backward pass work with. Each rule *pulls* the seeds of its results back to its operands.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "backends/interface/backend.h"
#include "backends/ir/terms.h"

namespace cnum::gradients {

// The slope of the loss by each cell of an array.
struct Adjoint {
  Shape shape;
  Precision precision = Precision::f32;
  ArrayPtr sum;  // Null until something is added.
};

// One for each operand, and null for any whose slope is not wanted.
using Adjoints = std::span<Adjoint* const>;

class Backward {
 public:
  // It follows so many variables, from `first` on, and ignores any other.
  Backward(Backend& backend, Variable first, std::size_t count) : backend_(backend), first_(first), slopes_(count) {}

  Backend& backend() const { return backend_; }

  bool follows(Variable variable) const { return variable - first_ < slopes_.size(); }
  // Nothing if the loss does not depend on it.
  std::optional<double> slope_of(Variable variable) const { return slopes_[variable - first_]; }
  void add(Variable variable, double slope);

  // An adjoint of one channel gets the sum of all.
  void add(Adjoint& adjoint, const ArrayPtr& more) const;
  void add(Adjoint& adjoint, Map more) const;

 private:
  Backend& backend_;
  Variable first_;
  std::vector<std::optional<double>> slopes_;
};

// It has the shape and precision of the first input.
Map cellwise(Arrays inputs, const std::function<terms::Term(std::span<const terms::Term>)>& formula);
Map constant_map(const Shape& shape, Precision precision, double value);
ArrayPtr uploaded(Backend& backend, const Shape& shape, Precision precision, std::span<const double> cells);

}  // namespace cnum::gradients
