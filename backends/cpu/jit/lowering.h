#pragma once

#include "backends/cpu/jit/vector_code.h"
#include "backends/cpu/routine.h"

namespace cnum::cpu::jit {

// One chain of a routine, and what its loops share.
struct ChainSource {
  const Routine& routine;
  std::vector<Value> instructions;
  Target target;
  // The exponents of powers that are simple numbers. Only these are built into the code.
  std::vector<std::pair<ParameterId, double>> exponents;

  // Lowering adds to these.
  std::vector<Value> views;
  std::vector<Number> numbers;
};

// A round of at most so many rows, in the shape that suits the chain. Every shape gives the same bits.
VectorCode lower(ChainSource& source, int most_rows);

}  // namespace cnum::cpu::jit
