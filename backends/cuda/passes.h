// Turns a MiniVM graph into code for the interpreter kernel. A thread sees only its own cells of a computed value,
// so a value whose neighbours are needed gets a pass of its own and waits in device memory. Most programs have none.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/cuda/kernels/calls.h"

namespace cnum::cuda {

// A plane that a pass reads or writes.
struct Access {
  enum class Kind : std::uint8_t { input, pass, result };
  Kind kind;
  int index;  // Of the program's input or result, or of the pass that computes it.
  bool bounded = false;
  Margin reach;
};

struct Pass {
  Margin margin;                  // How far around the image it runs.
  std::vector<Instruction> code;  // In place of its value, a `constant` has its parameter as its first operand.
  minivm::Stencil weights;
  std::vector<Access> planes;
  int slots = 0;
};

enum class Ending : std::uint8_t { store, fold };

// In order. The last one ends the program's results that way; each other stores one value. If it `contracts`, it
// follows contractions_of().
std::vector<Pass> passes_of(const minivm::Graph& graph, Ending ending, bool contracts);

}  // namespace cnum::cuda
