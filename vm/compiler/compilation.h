// What the compiler's passes share, and the passes, each in the file named above it.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "vm/compiler/definitions.h"
#include "vm/compiler/emitter.h"

namespace cnum::compiler {

// An output function or the body of a `dynamics`, compiled.
struct CompiledFormula {
  int constant = 0;
  std::vector<std::size_t> layers;     // The operands of a `dynamics` that have an equation,
  std::vector<std::size_t> constants;  // and the others.
  std::vector<syntax::Word> captured;  // Registers that each call passes after the operands.
  bool is_noisy = false;
};

struct Compilation {
  Program& program;
  const CompileOptions& options;
  const std::deque<Unit>& units;
  Definitions definitions{units, false};
  Definitions functions{units, true};
  std::size_t inlined_terms = 0;

  std::deque<Emitter> emitters;  // One a routine; the script's is first.
  std::set<std::string, std::less<>> parameters;
  std::set<int> files_emitted;
  std::map<const syntax::Statement*, int> procs;  // Their routines.
  std::map<const syntax::Statement*, CompiledFormula> formulas;
  std::map<const syntax::Expression*, int> literals;  // Their constants.

  Emitter& script() { return emitters.front(); }

  // Returns the routine's number.
  int add_routine(std::string name) {
    emitters.emplace_back(program.routines.emplace_back(Routine{std::move(name)}));
    return static_cast<int>(emitters.size()) - 1;
  }

  template <class Constant>
  int add_constant(Constant value) {
    program.constants.emplace_back(std::move(value));
    return static_cast<int>(program.constants.size()) - 1;
  }
};

// expressions.cpp

Traits compile_expression(Compilation& compilation, const Scope& scope, const syntax::Expression& expression);
// Finds the faults of a `function` where it stands.
void check_function(Compilation& compilation, const Definition& function);
void check_literal(const Scope& scope, syntax::Position position, const Parameter& parameter, const Value& value);
// Also checks against `parameter` whatever is known before the run.
void compile_operand(Compilation& compilation, const Scope& scope, const syntax::Operand& operand,
                     const Parameter& parameter);

// boundaries.cpp

// Emits `op`, with `reg` as its second number, for each option of the boundary. Gives the other options.
std::vector<const syntax::Option*> compile_boundary(Compilation& compilation, const Scope& scope,
                                                    const std::vector<syntax::Option>& options, Op op, int reg = 0);
// Throws Fault if a periodic side is certain to face another kind. An earlier list wins. Sides that no list names are
// 0, if `are_all`.
void check_sides(const Scope& scope, std::initializer_list<const std::vector<syntax::Option>*> lists, bool are_all);

// fits.cpp

// The parts of a fit's loop, in their order. The first leaves the number of rounds on the stack.
void compile_fit_start(Compilation& compilation, const Scope& scope, const syntax::Statement& fit);
void compile_round_start(Compilation& compilation, const Scope& scope, const syntax::Statement& fit);
void compile_minimize(Compilation& compilation, const Scope& scope, const syntax::Statement& fit,
                      const syntax::Statement& minimize);
void compile_round_end(Compilation& compilation, const Scope& scope, const syntax::Statement& fit);
void compile_fit_end(Compilation& compilation, const Scope& scope, const syntax::Statement& fit);

// formulas.cpp

// Compiled on first use.
const CompiledFormula& formula_of(Compilation& compilation, const Definition& definition);
// Makes the operands of a `proc` or `dynamics` the first registers, in that order.
void declare_operands(const Scope& scope, const std::vector<const syntax::Operand*>& operands);

// calls.cpp

void compile_call(Compilation& compilation, const Scope& scope, const syntax::Statement& call);
// Throws Fault if there is none.
const Parameter& option_named(const Scope& scope, const syntax::Word& name, const Instruction& instruction,
                              std::string_view callee);
// Makes the gene lose what it has learned.
void compile_forgetting(Compilation& compilation, const Scope& scope, const Definition& gene);
// Finds the faults of a `def` or `dynamics` where it stands, whether it is called or not.
void check_definition(Compilation& compilation, const Definition& definition);
// What takes the frame in each round of `frames`. `start` is the address of the statement's first code.
void compile_frame_taking(Compilation& compilation, const Scope& scope, const syntax::Statement& frames, int start);
// Gives the statement a row in the report. `destination` is a register, or -1.
int begin_statement(Compilation& compilation, const Scope& scope, syntax::Position position, std::string name,
                    int destination = -1);

// statements.cpp

// Emits the file's statements into the script's routine, unless that has been done.
void compile_file(Compilation& compilation, int file);

// Sets the params that get a value now, but that only an earlier script declares.
void compile_earlier_parameters(Compilation& compilation);

// Those of earlier scripts that this one comes to call.
void compile_earlier_procs(Compilation& compilation);

// unread.cpp

// A warning for each register that nothing reads, and whose name looks like a slip for one that is read.
std::vector<std::string> misspelt_registers(const Compilation& compilation);

// unwritten.cpp

// Throws Fault at a read that is certain to find its register unwritten.
void check_reads(const Compilation& compilation);

}  // namespace cnum::compiler
