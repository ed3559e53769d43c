// Bytecode for a stack machine with named registers: all that the compiler and the VM share.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "vm/bytecode/diagnostic.h"
#include "vm/instructions/instruction.h"

namespace cnum {

// X(name, what a is, what b is). R[] are the routine's registers, and G[] those of the script itself.
#define CNUM_OPS(X)                                                                             \
  X(statement, statement, reg)    /* statement a begins; R[b], if b >= 0, is its destination */ \
  X(constant, constant, none)     /* push constants[a] */                                       \
  X(argument, number, none)       /* push $a */                                                 \
  X(load, reg, none)              /* push R[a] */                                               \
  X(load_any, reg, none)          /* likewise, even if it is unwritten */                       \
  X(load_global, global, none)    /* push G[a] */                                               \
  X(store, reg, none)             /* R[a] = pop, computed, and only where the masks allow */    \
  X(store_global, global, none)   /* likewise G[a] */                                           \
  X(set, reg, none)               /* R[a] = pop, as it is */                                    \
  X(set_computed, reg, none)      /* R[a] = pop, computed, whatever the masks */                \
  X(clear, reg, none)             /* R[a] = nothing */                                          \
  X(duplicate, none, none)        /* v -> v v */                                                \
  X(swap, none, none)             /* v w -> w v */                                              \
  X(drop, none, none)             /* v -> */                                                    \
  X(pick, number, none)           /* push the value that has a others above it */               \
  X(slide, number, none)          /* a values and v -> v */                                     \
  X(apply, cell_function, none)   /* operands -> MiniVM's cell function a of them */            \
  X(function, function, number)   /* b operands -> functions()[a] of them */                    \
  X(neighbour, none, none)        /* v down right -> v[down, right] */                          \
  X(mark, none, none)             /* v -> v[] */                                                \
  X(stencil_of_marks, none, none) /* M e -> stencil(M, e), where e holds marks */               \
  X(boundary, number, none)       /* the statement's boundary option a = pop */                 \
  X(layer_boundary, number, reg)  /* likewise that of the layer R[b] */                         \
  X(word_bits, none, none)        /* the statement's wordbits = pop */                          \
  X(matrix, number, number)       /* a * b numbers -> a matrix of a rows */                     \
  X(format, number, number)       /* v -> text, in Format{a, b} */                              \
  X(scientific, number, number)   /* likewise, with an exponent */                              \
  X(join, number, none)           /* a texts -> one */                                          \
  X(execute, site, none)          /* the inputs of sites[a] -> its outputs, the first on top */ \
  X(jump, target, none)           /* go to a */                                                 \
  X(jump_unless, target, none)    /* go to a unless pop is true */                              \
  X(jump_if_passed, target, reg)  /* go to a if the machine's caller has set R[b] */            \
  X(count_jump, target, reg)      /* if R[b] < pop, ++R[b]; else R[b] = 0 and go to a */        \
  X(begin_repeat, none, reg)      /* R[b] = 0, R[b + 1] = pop */                                \
  X(next_repeat, target, reg)     /* if R[b] < R[b + 1], push R[b]++; else go to a */           \
  X(begin_for, none, reg)         /* R[b] = 0, R[b + 1] = the entries of pop */                 \
  X(next_entry, target, reg)      /* push entry R[b]++ of those; if there is none, go to a */   \
  X(begin_frames, none, reg)      /* open the file pop for the loop that R[b] stands for */     \
  X(next_frame, target, reg)      /* go on to its next frame; if there is none, go to a */      \
  X(share_frames, target, none)   /* run up to `leave` for each frame of pop; then go to a */   \
  X(begin_where, none, none)      /* add the mask pop */                                        \
  X(invert_where, none, none)     /* invert the last mask */                                    \
  X(end_where, none, none)        /* remove the last mask */                                    \
  X(call, proc_call, none)        /* enter proc_calls[a] */                                     \
  X(leave, none, none)            /* back to the caller; a formula leaves its results on the stack */

enum class Op : std::uint8_t {
#define CNUM_NAME(name, a, b) name,
  CNUM_OPS(CNUM_NAME)
#undef CNUM_NAME
};

enum class OperandKind : std::uint8_t {
  none,
  number,
  reg,
  global,
  constant,
  statement,
  cell_function,
  function,
  site,
  proc_call,
  target,
};

struct OpInfo {
  std::string_view name;
  OperandKind a;
  OperandKind b;
};

inline constexpr std::array kOps{
#define CNUM_INFO(name, a, b) OpInfo{#name, OperandKind::a, OperandKind::b},
    CNUM_OPS(CNUM_INFO)
#undef CNUM_INFO
};

constexpr const OpInfo& info(Op op) { return kOps[static_cast<std::size_t>(op)]; }

struct Code {
  Op op = Op::leave;
  std::int32_t a = 0;
  std::int32_t b = 0;
  Location location;
};

// A proc's register that starts as a copy of the script's: a param.
struct Inheritance {
  int local = 0;
  int global = 0;
};

// The script itself, a `proc`, an output function or the body of a `dynamics`.
struct Routine {
  std::string name;
  int operands = 0;                    // Its first registers.
  std::vector<std::string> registers;  // The compiler's own have names that start with '.'.
  std::vector<Inheritance> inherited;
  std::vector<Code> code;
};

// One use of an instruction.
struct Site {
  struct Input {
    const Parameter* parameter;
    Location location;
    int address = -1;  // Of the code that pushes it, if that is a single one.
  };

  const Instruction* instruction = nullptr;
  std::vector<Input> inputs;  // In the order pushed.
  std::vector<const Parameter*> outputs;
};

struct ProcCall {
  int routine = 0;
  std::vector<int> registers;  // The caller's, passed by reference.
  bool has_boundary = false;   // Whether the statement's boundary options go to those of the proc.
};

// A row of the report.
struct StatementInfo {
  Location location;
  std::string name;
};

struct Program {
  std::vector<SourceFile> files;  // The script is first.
  std::deque<Routine> routines;   // Likewise.
  std::vector<Value> constants;
  std::vector<Site> sites;
  std::vector<ProcCall> proc_calls;
  std::vector<StatementInfo> statements;
  std::map<std::string, Value> replaced_parameters;  // By -D.
  bool gives_seeds = false;                          // Some RANDOM has seed=.
  std::vector<std::string> warnings;                 // The compiler's, as they are printed.
};

// What `repeat` and `jump` count.
inline const Parameter& count_parameter() {
  static const Parameter count{.name = "the count", .type = Type::whole, .range = kCount};
  return count;
}

}  // namespace cnum
