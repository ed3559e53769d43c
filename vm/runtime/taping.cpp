// In a fit, no slope is lost unseen. What an instruction makes of a value that varies, with no gradient by it, is
// barred: it may be printed or compared, but is an error on the way to the loss.
#include <fmt/format.h>

#include "vm/gradients/numbers.h"
#include "vm/runtime/interpreter.h"

namespace cnum {
namespace {

void bar(Value& value, Tracer& tracer, const std::string& cause) {
  gradients::Tape& tape = *tracer.tape();
  if (is_truth(value)) return;
  if (auto* number = std::get_if<Number>(&value)) {
    number->variable = barred_numbers(tape, 1, cause);
  } else if (const auto* matrix = std::get_if<MatrixPtr>(&value)) {
    auto copy = std::make_shared<Matrix>(**matrix);
    copy->first_variable = barred_numbers(tape, std::ssize(copy->entries), cause);
    value = std::move(copy);
  } else if (is_image(value)) {
    value = Image{barred_copy(tape, tracer.image(value).array, cause)};
  }
}

}  // namespace

void Interpreter::run_on_tape(const Site& site, Call& call) {
  const Instruction& instruction = *site.instruction;
  bool varies = false;
  std::string lacking;  // What has no gradient.
  for (const auto& [parameter, value] : inputs_) {
    if (!tracer_.varies(value)) continue;
    varies = true;
    if (!parameter->has_slope.value_or(parameter->type != Type::number)) lacking = fmt::format("{}=", parameter->name);
  }
  if (instruction.has_gradient) {
    instruction.run(call);
  } else {
    gradients::TapedBackend* taped = tracer_.record_on(nullptr);
    instruction.run(call);
    tracer_.record_on(taped);
    lacking = instruction.name;
  }
  if (!varies || tracer_.tape() == nullptr) return;
  const Location& place = frames_.back().location();
  for (auto& [parameter, value] : outputs_) {
    if (lacking.empty() && parameter->has_slope.value_or(true)) continue;
    bar(value, tracer_,
        fmt::format("{} on line {}{} has no gradient, and is on the way to the loss",
                    lacking.empty() ? fmt::format("{}=", parameter->name) : lacking, place.line,
                    place.file == 0 ? "" : " of " + program_.files[place.file].name));
  }
}

}  // namespace cnum
