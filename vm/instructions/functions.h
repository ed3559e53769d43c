// The functions of expressions, each declared once for the compiler, the VM and the help.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "vm/instructions/instruction.h"
#include "vm/values/tracer.h"

namespace cnum {

struct Function {
  // What it reads, for the compiler's checks. Those from `time` on have a value only in a network.
  enum class Kind : std::uint8_t { cellwise, neighbours, size, whole, time, noise, delay };

  std::string_view name;
  std::string_view operands;  // As the help shows them.
  std::string_view summary;
  int least_operands = 1;
  int most_operands = 1;
  // Either a cell function, folded over any operands beyond its own count, or this.
  minivm::Opcode opcode = minivm::Opcode::parameter;
  Value (*evaluate)(Tracer&, std::span<const Value>) = nullptr;
  Kind kind = Kind::cellwise;
};

const std::vector<Function>& functions();

// In any case; null if there is none.
const Function* find_function(std::string_view name);

// What a stencil's matrix, the distance of a neighbour and the length of a delay must be.
const Parameter& stencil_parameter();
const Parameter& offset_parameter();
const Parameter& lag_parameter();

// A stencil's matrix. Throws Error unless it has odd sides.
Matrix stencil_weights(const Value& matrix, Tracer& tracer);

// Throws Error unless `value` is a whole number no further from 0 than kMaxSide.
int offset_of(const Value& value);

}  // namespace cnum
