#include "vm/instructions/maths.h"

#include <numeric>

namespace cnum::maths {

using minivm::Opcode;

Value tan(Tracer& tracer, std::span<const Value> operands) {
  if (const std::optional<double> a = number_in(operands[0])) return Number{std::tan(*a)};
  return tracer.apply(Opcode::divide, {tracer.apply(Opcode::sin, operands), tracer.apply(Opcode::cos, operands)});
}

Value atan(Tracer& tracer, std::span<const Value> operands) {
  return tracer.apply(Opcode::atan2, {operands[0], Number{1}});
}

// The difference of two exponentials would cancel near 0.
Value sinh(Tracer& tracer, std::span<const Value> operands) {
  if (const std::optional<double> a = number_in(operands[0])) return Number{std::sinh(*a)};
  return tracer.apply(Opcode::multiply, {tracer.apply(Opcode::tanh, operands), cosh(tracer, operands)});
}

// By way of its root, as exp(|a|) overflows a little before the result does.
Value cosh(Tracer& tracer, std::span<const Value> operands) {
  if (const std::optional<double> a = number_in(operands[0])) return Number{std::cosh(*a)};
  const Value root =
      tracer.apply(Opcode::exp, {tracer.apply(Opcode::multiply, {tracer.apply(Opcode::abs, operands), Number{0.5}})});
  const Value half = tracer.apply(Opcode::multiply, {tracer.apply(Opcode::multiply, {root, Number{0.5}}), root});
  return tracer.apply(Opcode::add, {half, tracer.apply(Opcode::divide, {Number{0.25}, half})});
}

Value ceil(Tracer& tracer, std::span<const Value> operands) {
  return tracer.apply(Opcode::negate, {tracer.apply(Opcode::floor, {tracer.apply(Opcode::negate, operands)})});
}

// Distances are scaled by a power of two, so that their squares stay in range. Their own mean makes up for the
// rounding of the centre.
Value deviation(Tracer& tracer, std::span<const Value> operands) {
  const Value cells = tracer.computed(operands[0]);
  const double count = is_image(cells) ? static_cast<double>(tracer.shape(cells).cells()) : 1;
  const auto mean_of = [&](const Value& value) { return tracer.reduce(value, Reduction::sum).value / count; };
  const Value distance = tracer.apply(Opcode::subtract, {cells, Number{mean_of(cells)}});
  const double widest = tracer.reduce(tracer.apply(Opcode::abs, {distance}), Reduction::max).value;
  if (widest == 0 || !std::isfinite(widest)) return Number{widest - widest};
  const double unit = std::ldexp(1, std::ilogb(widest));
  const Value scaled = tracer.apply(Opcode::divide, {distance, Number{unit}});
  const double offset = mean_of(scaled);
  return Number{unit *
                std::sqrt(std::max(0.0, mean_of(tracer.apply(Opcode::multiply, {scaled, scaled})) - offset * offset))};
}

Value median(Tracer& tracer, std::span<const Value> operands) {
  if (!is_image(operands[0])) return tracer.reduce(operands[0], Reduction::max);
  const bool is_literal = std::holds_alternative<MatrixPtr>(operands[0]);
  const ArrayPtr array = is_literal ? nullptr : tracer.image(operands[0]).array;
  std::vector<double> cells = is_literal ? tracer.matrix(operands[0]).entries : read_cells(*array);
  if (std::ranges::any_of(cells, [](double cell) { return std::isnan(cell); })) return Number{NAN};
  const auto upper = cells.begin() + std::ssize(cells) / 2;
  std::nth_element(cells.begin(), upper, cells.end());
  const double lower = cells.size() % 2 == 0 ? *std::max_element(cells.begin(), upper) : *upper;
  if (lower != *upper) return Number{std::midpoint(lower, *upper)};
  return Number{.value = lower, .single = array && array->precision() == Precision::f32};
}

}  // namespace cnum::maths
