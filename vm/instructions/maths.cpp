#include "vm/instructions/maths.h"

#include <numeric>

#include "vm/gradients/numbers.h"

namespace cnum::maths {

using minivm::Opcode;

Value tan(Tracer& tracer, std::span<const Value> operands) {
  if (const std::optional<double> a = number_in(operands[0]); a && !tracer.varies(operands[0]))
    return Number{std::tan(*a)};
  return tracer.apply(Opcode::divide, {tracer.apply(Opcode::sin, operands), tracer.apply(Opcode::cos, operands)});
}

Value atan(Tracer& tracer, std::span<const Value> operands) {
  return tracer.apply(Opcode::atan2, {operands[0], Number{1}});
}

// The difference of two exponentials would cancel near 0.
Value sinh(Tracer& tracer, std::span<const Value> operands) {
  if (const std::optional<double> a = number_in(operands[0]); a && !tracer.varies(operands[0]))
    return Number{std::sinh(*a)};
  return tracer.apply(Opcode::multiply, {tracer.apply(Opcode::tanh, operands), cosh(tracer, operands)});
}

// By way of its root, as exp(|a|) overflows a little before the result does.
Value cosh(Tracer& tracer, std::span<const Value> operands) {
  if (const std::optional<double> a = number_in(operands[0]); a && !tracer.varies(operands[0]))
    return Number{std::cosh(*a)};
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
  const auto mean_of = [&](const Value& value) {
    return tracer.apply(Opcode::divide, {tracer.reduce(value, Reduction::sum), Number{count}});
  };
  const auto square = [&](const Value& value) { return tracer.apply(Opcode::multiply, {value, value}); };
  const Value distance = tracer.apply(Opcode::subtract, {cells, mean_of(cells)});
  // The scale and the mean distance only guard against rounding, so a simulated machine takes no part in them.
  std::optional<Unaccounted> guarding(std::in_place, tracer.backend().accountant());
  const double widest = tracer.reduce(tracer.apply(Opcode::abs, {distance}), Reduction::max).value;
  if (widest == 0 || !std::isfinite(widest))
    return tracer.apply(Opcode::multiply, {Number{widest - widest}, square(mean_of(distance))});
  const Number unit{std::ldexp(1, std::ilogb(widest))};
  const Value scaled = tracer.apply(Opcode::divide, {distance, unit});
  const Value bias = mean_of(scaled);
  guarding.reset();
  const Value variance = tracer.apply(Opcode::subtract, {mean_of(square(scaled)), square(bias)});
  return tracer.apply(Opcode::multiply,
                      {unit, tracer.apply(Opcode::sqrt, {tracer.apply(Opcode::max, {variance, Number{0}})})});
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
  Number middle{.value = std::midpoint(lower, *upper),
                .single = lower == *upper && array && array->precision() == Precision::f32};
  if (tracer.varies(operands[0])) {
    // It moves as the cells at the middle do, which are the extremes of those on each side.
    const Image image = is_literal ? tracer.image(operands[0]) : Image{array};
    const auto nearest = [&](Opcode side, double bound, Reduction reduction) {
      const Value is_on_side = tracer.apply(side, {image, Number{bound}});
      return tracer.reduce(tracer.apply(Opcode::select, {is_on_side, image, Number{neutral_of(reduction)}}), reduction)
          .variable;
    };
    middle.variable = record_sum(*tracer.tape(), {{nearest(Opcode::less_equal, lower, Reduction::max), 0.5},
                                                  {nearest(Opcode::greater_equal, *upper, Reduction::min), 0.5}});
  }
  return middle;
}

}  // namespace cnum::maths
