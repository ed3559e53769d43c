// Instructions that speak to the user.
#include "backends/base/error.h"
#include "vm/instructions/call.h"
#include "vm/instructions/catalogue.h"
#include "vm/values/printing.h"

namespace cnum {
namespace {

void print(Call& call) {
  std::string line;
  for (const Value& value : call.all("value")) line += printed(value, call.tracer()) + ' ';
  if (!line.empty()) line.pop_back();
  call.context().print(line);
}

void assert_true(Call& call) {
  if (condition_of(call["condition"])) return;
  throw Error(call.find("message") != nullptr ? "assertion failed: " + call.text("message") : "assertion failed");
}

}  // namespace

std::vector<Instruction> message_instructions() {
  return {
      {.name = "PRINT",
       .summary = "Prints a line to standard output.",
       .operands = {{"value", Type::anything, "Printed with a space between each two.", Presence::repeated}},
       .example = "PRINT \"mean {mean(a):.3} of\" (height(a)) \"rows\"",
       .run = print},
      {.name = "ASSERT",
       .summary = "Ends the run with an error unless a number is positive.",
       .operands = {{"condition", Type::anything, "A number; for an image, use any() or all()."},
                    {"message", Type::text, "What the error says.", Presence::optional}},
       .example = "ASSERT (all(a <= 1)) \"too bright\"",
       .run = assert_true},
  };
}

}  // namespace cnum
