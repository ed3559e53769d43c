// The arithmetic and logic unit of the CNN Universal Machine.
#include "vm/instructions/call.h"
#include "vm/instructions/catalogue.h"

namespace cnum {
namespace {

using minivm::Opcode;

template <Opcode opcode>
void arithmetic(Call& call) {
  call.give("out", call.tracer().apply(opcode, {call["a"], call["b"]}));
}

template <Opcode opcode>
void logic(Call& call) {
  Tracer& tracer = call.tracer();
  const Value a = tracer.apply(Opcode::greater, {call["a"], Number{0}});
  const Value b = tracer.apply(Opcode::greater, {call["b"], Number{0}});
  call.give("out", tracer.apply(Opcode::bipolar, {tracer.apply(opcode, {a, b})}));
}

void invert(Call& call) { call.give("out", call.tracer().apply(Opcode::select, {call["a"], Number{-1}, Number{1}})); }

void copy(Call& call) { call.give("out", call["a"]); }

Instruction classic(std::string_view name, int sources, std::string_view summary, std::string_view example,
                    void (*run)(Call&)) {
  Instruction instruction{.name = name, .summary = summary, .example = example, .run = run};
  instruction.operands.push_back({"a", Type::image, "A source."});
  if (sources == 2) instruction.operands.push_back({"b", Type::image, "The other source."});
  instruction.operands.push_back({"out", Type::destination, "The result."});
  instruction.operands.push_back({.name = "time",
                                  .type = Type::number,
                                  .help = "Ignored; the CNN Universal Machine gives every instruction one.",
                                  .presence = Presence::optional,
                                  .words = {"settle"}});
  return instruction;
}

}  // namespace

std::vector<Instruction> classic_instructions() {
  return {
      classic("ADD", 2, "a + b, not clamped.", "ADD a 0.5 out", arithmetic<Opcode::add>),
      classic("SUB", 2, "a - b, not clamped.", "SUB a b out", arithmetic<Opcode::subtract>),
      classic("MULT", 2, "a * b, not clamped.", "MULT a b out", arithmetic<Opcode::multiply>),
      classic("MIN", 2, "The lesser of a and b.", "MIN a b out", arithmetic<Opcode::min>),
      classic("MAX", 2, "The greater of a and b.", "MAX a 0 out", arithmetic<Opcode::max>),
      classic("AND", 2, "+1 where both are positive, else -1.", "AND a b out", logic<Opcode::logical_and>),
      classic("OR", 2, "+1 where either is positive, else -1.", "OR a b out", logic<Opcode::logical_or>),
      classic("XOR", 2, "+1 where just one is positive, else -1.", "XOR a b out", logic<Opcode::not_equal>),
      classic("NOT", 1, "-1 where a is positive, else +1.", "NOT a out", invert),
      classic("COPY", 1, "a, unchanged.", "COPY a out", copy),
  };
}

}  // namespace cnum
