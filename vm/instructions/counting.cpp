#include "vm/instructions/counting.h"

#include <algorithm>

#include "backends/base/exact.h"

namespace cnum {
namespace {

using minivm::Opcode;

bool holds_ones_and_zeros(Tracer& tracer, const ArrayPtr& array) {
  const Value cells = Image{array};
  const Value fits = tracer.apply(Opcode::equal, {cells, tracer.apply(Opcode::greater, {cells, Number{0}})});
  return tracer.reduce(fits, Reduction::min).value > 0;
}

ArrayPtr perform_in_f64(Backend& backend, Operation operation) {
  std::visit(
      [&](auto& own) {
        if constexpr (requires { own.precision; }) own.precision = Precision::f64;
        for (ArrayPtr* array : own.arrays()) {
          if (*array) *array = backend.map({(*array)->shape(), Precision::f64, minivm::unary(Opcode::input), {*array}});
        }
      },
      operation);
  return backend.perform(operation);
}

}  // namespace

ArrayPtr perform_counting(Tracer& tracer, const Operation& operation, Index most_terms, const Arrays& terms) {
  Backend& backend = tracer.backend();
  ArrayPtr sums = backend.perform(operation);
  const Precision precision = sums->precision();
  if (most_terms <= exact_limit(precision)) return sums;

  const Unaccounted check(backend.accountant());
  if (tracer.reduce(Image{sums}, Reduction::max).value < static_cast<double>(exact_limit(precision))) return sums;
  if (!std::ranges::all_of(terms, [&](const ArrayPtr& array) { return holds_ones_and_zeros(tracer, array); }))
    return sums;

  const Value counts = Image{perform_in_f64(backend, operation)};
  // A product may have lost ones on the way to a count that f32 holds, so the result is these, rounded once.
  ArrayPtr rounded = tracer.image(tracer.apply(Opcode::abs, {counts})).array;
  Tracer wide(backend, Precision::f64);
  const Value is_lost = wide.apply(Opcode::not_equal, {counts, Image{rounded}});
  check_exact(precision, wide.reduce(wide.apply(Opcode::select, {is_lost, counts, Number{0}}), Reduction::max).value,
              "the count");
  return rounded;
}

}  // namespace cnum
