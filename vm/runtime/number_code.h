// A routine's statements on numbers, as code for a register machine. It stands beside the bytecode, which still defines
// them and runs all else.
#pragma once

#include <cstdint>
#include <vector>

#include "vm/bytecode/program.h"

namespace cnum {

// a, b, c and `to` are slots: the routine's registers, and after them NumberCode::fixed.
enum class NumberOp : std::uint8_t {
#define CNUM_NAME(opcode, spelling, operands, truth, formula, ...) opcode,
  CNUM_CELL_FUNCTIONS(CNUM_NAME)  // to = the function of a, b and c
#undef CNUM_NAME
  copy,        // to = a
  clear,       // to = nothing
  at,          // to = at(a, b, c)
  at_channel,  // to = at(a, b, c, the slot `index`)
  height,      // to = height(a)
  width,
  channels,
  announce,      // Tells the observer of statement `index`.
  jump,          // These five are as in the bytecode, with `index` as the target and `to` as the counter.
  jump_unless,   // a is the condition,
  count_jump,    // or the count.
  begin_repeat,  // `index` is of NumberCode::loops instead.
  next_repeat,   // The round goes to a; b and c are the addresses of the body's first code and of its end.
  call,          // Of proc_calls[index].
  leave,
  give_up,
};

struct NumberStep {
  NumberOp op = NumberOp::give_up;
  std::int32_t to = 0;
  std::int32_t a = 0;
  std::int32_t b = 0;
  std::int32_t c = 0;
  std::int32_t index = 0;
  // Where the bytecode takes over if this step cannot be done. The steps since then have written only temporaries.
  std::int32_t address = 0;
  std::int32_t statement = -1;  // The address of the Op::statement that has begun by then, if one is under way.
};

struct NumberCode {
  struct Loop {
    bool has_only_steps = true;
    std::vector<std::int32_t> slots;  // Those that its body computes with.
  };

  NumberCode(const Program& program, const Routine& routine, const std::vector<std::string>& arguments,
             bool is_observed);

  std::vector<NumberStep> steps;
  std::vector<std::int32_t> entries;  // For each address, the step that does the same; or -1.
  std::vector<Value> fixed;           // Constants and temporaries. None of those lives across a call.
  std::vector<Loop> loops;
};

}  // namespace cnum
