// Which values have a slope in a fit, and the slopes of work on numbers.
#include <fmt/format.h>

#include "backends/base/error.h"
#include "vm/gradients/numbers.h"
#include "vm/values/tracer.h"

namespace cnum {

bool Tracer::varies(const Value& value) const {
  if (taped_ == nullptr) return false;
  if (const auto* cells = std::get_if<Pending>(&value)) return cells->varies;
  if (const auto* image = std::get_if<Image>(&value)) return tape()->varies(image->array);
  if (const auto* matrix = std::get_if<MatrixPtr>(&value)) return tape()->varies((*matrix)->first_variable);
  return variable_of(value) != 0;
}

Variable Tracer::variable_of(const Value& value) const {
  const auto* number = std::get_if<Number>(&value);
  return taped_ != nullptr && number != nullptr && tape()->varies(number->variable) ? number->variable : 0;
}

void Tracer::refuse_slope(const Value& value, std::string_view what) const {
  if (varies(value)) throw Error(fmt::format("{} has no gradient, but depends on a register that fit changes", what));
}

Variable Tracer::variable_for(minivm::Opcode opcode, std::span<const Value> operands, double result) {
  const std::array slopes =
      terms::slopes_of(opcode, *number_in(operands[0]), operands.size() > 1 ? *number_in(operands[1]) : 0, result);
  std::vector<gradients::Share> shares;
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (terms::has_slope(opcode, i) && varies(operands[i]))
      shares.push_back({variable_of(operands[i]), *slopes[i].number()});
  }
  return record_sum(*tape(), std::move(shares));
}

}  // namespace cnum
