// Assignments, declarations and control flow.
#include <fmt/format.h>

#include <algorithm>

#include "vm/compiler/compilation.h"
#include "vm/compiler/jumps.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/files.h"
#include "vm/instructions/layout.h"
#include "vm/instructions/stepping.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

using syntax::Block;
using syntax::Statement;
using Kind = Statement::Kind;

class StatementCompiler {
 public:
  StatementCompiler(Compilation& compilation, Emitter& out, int file)
      : compilation_(compilation), scope_{out, out, file}, jumps_(scope_) {}

  // Returns the jumps of `break` if it is a loop's.
  std::vector<int> compile(const Block& block, Jumps::Role role = Jumps::Role::plain) {
    jumps_.open(block, role);
    for (const Statement& statement : block.statements) {
      jumps_.next_statement();
      if (&statement != block.statements.data()) refuse_continuation((&statement)[-1], statement);
      compile(statement);
    }
    return jumps_.close();
  }

  void procedure(const Statement& statement) {
    if (!statement.options.empty()) scope_.fail(statement.options[0].name.position, "a proc takes no options");
    Emitter& out = compilation_.emitters[compilation_.procs.at(&statement)];
    const Scope inner{out, out, scope_.file};
    std::vector<const syntax::Operand*> operands;
    operands.reserve(statement.operands.size());
    for (const syntax::Operand& operand : statement.operands) operands.push_back(&operand);
    declare_operands(inner, operands);
    StatementCompiler(compilation_, out, scope_.file).compile(statement.blocks.front());
    inner.emit(statement.position, Op::leave);

    // A local that has a param's name starts as a copy of it.
    Routine& routine = out.routine();
    for (int reg = routine.operands; reg < std::ssize(routine.registers); ++reg) {
      if (!compilation_.parameters.contains(routine.registers[reg])) continue;
      routine.inherited.push_back({reg, compilation_.script().named_register(routine.registers[reg])});
    }
  }

  void replace_parameter(const Statement& statement, const std::string& text) {
    const Value value = replacement(statement, text);
    compilation_.program.replaced_parameters[statement.name.text] = value;
    scope_.emit(statement.position, Op::constant, compilation_.add_constant(value));
    scope_.store(statement.name.text, statement.position);
  }

 private:
  void compile(const Statement& statement) {
    switch (statement.kind) {
      case Kind::call:
        return compile_call(compilation_, scope_, statement);
      case Kind::assignment:
        return assignment(statement);
      case Kind::equation:
        scope_.fail(statement.position, "an equation belongs inside: dynamics NAME OPERANDS ... end");
      case Kind::parameter:
        return parameter(statement);
      case Kind::label:
        return;
      case Kind::function:
        return check_function(compilation_, compilation_.functions.of(statement));
      case Kind::gene:
      case Kind::tem:
      case Kind::dynamics:
        return definition(statement);
      case Kind::include:
        require_top_level(statement, "an include");
        return compile_file(compilation_, compilation_.units[scope_.file].includes.at(statement.position.line));
      case Kind::jump:
        return jump(statement);
      case Kind::exit_loop:
        return jumps_.exit_loop(statement.position);
      case Kind::procedure:
        require_top_level(statement, "a proc");
        return procedure(statement);
      case Kind::frames:
        return frames(statement);
      case Kind::repeat:
        return repeat(statement);
      case Kind::fit:
        return fit(statement);
      case Kind::minimize:
        if (fit_ == nullptr) scope_.fail(statement.position, "minimize belongs inside: fit NAME... rounds=N ... end");
        return compile_minimize(compilation_, scope_, *fit_, statement);
      case Kind::each:
        return each(statement);
      case Kind::loop:
        return loop(statement);
      case Kind::branch:
        return branch(statement);
      case Kind::where:
        return where(statement);
    }
  }

  // An indented `A=[2]` under a `def` would be an assignment, and the gene would silently go without it.
  void refuse_continuation(const Statement& before, const Statement& statement) const {
    if (before.kind != Kind::gene || statement.kind != Kind::assignment) return;
    const std::vector<Parameter>& options = gene_instruction().options;
    if (statement.position.column > before.position.column &&
        std::ranges::find(options, statement.name.text, &Parameter::name) != options.end()) {
      scope_.fail(statement.position, fmt::format("a def ends with its line unless a bracket is open: put {}= on that "
                                                  "line, or, to assign a register, do not indent this one",
                                                  statement.name.text));
    }
  }

  void definition(const Statement& statement) {
    const Definition& defined = compilation_.definitions.of(statement);
    check_definition(compilation_, defined);
    // In a block it may run again, and the gene then starts afresh.
    if (statement.kind == Kind::gene && !is_top_level()) compile_forgetting(compilation_, scope_, defined);
  }

  bool is_top_level() const { return jumps_.depth() == 1 && &scope_.out == &compilation_.script(); }

  void require_top_level(const Statement& statement, std::string_view what) const {
    if (!is_top_level()) {
      scope_.fail(statement.position, fmt::format("{} must stand outside every block", what));
    }
  }

  void assignment(const Statement& statement) {
    begin_statement(compilation_, scope_, statement.position, "=", scope_.out.named_register(statement.name.text));
    const auto others = compile_boundary(compilation_, scope_, statement.options, Op::boundary);
    check_sides(scope_, {&statement.options}, true);
    for (const syntax::Option* option : others) {
      if (!same_in_any_case(option->name.text, word_bits_option().name)) {
        scope_.fail(
            option->name.position,
            fmt::format("an assignment has no option '{}', only boundary, left, right, top, bottom and wordbits",
                        option->name.text));
      }
      if (option != others.front()) scope_.fail(option->name.position, "wordbits is given twice");
      compile_operand(compilation_, scope_, option->value, word_bits_option());
      scope_.emit(option->value.position, Op::word_bits);
    }
    compile_expression(compilation_, scope_, statement.expression);
    scope_.store(statement.name.text, statement.position);
  }

  // What -D gives is a string where the default is one, and else must be a number.
  Value replacement(const Statement& statement, const std::string& text) const {
    using Default = syntax::Term::Kind;
    const Default kind = statement.expression.back().kind;
    if (kind == Default::text || kind == Default::join || kind == Default::format) return Text{text};
    if (kind == Default::argument) return Text{text, true};
    if (const std::optional<double> value = parse_number(text)) return Number{*value};
    scope_.fail(statement.position,
                fmt::format("-D {0}={1}: '{0}' is a number, and '{1}' is not", statement.name.text, text));
  }

  void parameter(const Statement& statement) {
    require_top_level(statement, "a param");
    begin_statement(compilation_, scope_, statement.position, "param");
    const auto given = compilation_.options.parameters.find(statement.name.text);
    if (given != compilation_.options.parameters.end()) return replace_parameter(statement, given->second);
    const int skip =
        scope_.emit(statement.position, Op::jump_if_passed, 0, scope_.out.named_register(statement.name.text));
    compile_expression(compilation_, scope_, statement.expression);
    scope_.store(statement.name.text, statement.position);
    scope_.out.land(skip);
  }

  void jump(const Statement& statement) {
    if (statement.operands.size() != 2 || !statement.options.empty()) {
      scope_.fail(statement.position, "expected: jump TARGET COUNT, where TARGET is a label or a line's number");
    }
    begin_statement(compilation_, scope_, statement.position, "jump");
    compile_operand(compilation_, scope_, statement.operands[1], count_parameter());
    const int done =
        scope_.emit(statement.operands[1].position, Op::count_jump, 0, scope_.out.hidden_register("jumps"));
    jumps_.jump(statement.operands[0]);
    scope_.out.land(done);
  }

  // Returns the address of the statement's first code.
  int condition(const Block& block, std::string name) {
    const int start = begin_statement(compilation_, scope_, block.position, std::move(name));
    compile_expression(compilation_, scope_, block.condition);
    return start;
  }

  void loop_body(const Block& block, int start, int exit) {
    const std::vector<int> breaks = compile(block, Jumps::Role::loop);
    scope_.emit(block.position, Op::jump, start);
    scope_.out.land(exit);
    for (const int address : breaks) scope_.out.land(address);
  }

  void repeat(const Statement& statement) {
    const Block& block = statement.blocks.front();
    condition(block, "repeat");
    if (block.condition.back().kind == syntax::Term::Kind::number) {
      check_literal(scope_, block.condition.back().position, count_parameter(), Number{block.condition.back().number});
    }
    const int next = count_rounds(statement);
    loop_body(block, next, next);
  }

  // Takes their number from the stack. Returns the address at which each begins.
  int count_rounds(const Statement& loop) {
    const int round = scope_.out.hidden_register("round");
    scope_.out.hidden_register("rounds");
    scope_.emit(loop.position, Op::begin_repeat, 0, round);
    const int next = scope_.emit(loop.position, Op::next_repeat, 0, round);
    if (loop.name.text.empty()) {
      scope_.emit(loop.position, Op::drop);
    } else {
      scope_.emit(loop.name.position, Op::set, scope_.out.named_register(loop.name.text));
    }
    return next;
  }

  void fit(const Statement& statement) {
    if (std::exchange(fit_, &statement) != nullptr)
      scope_.fail(statement.position, "a fit cannot stand inside another");
    const int start = begin_statement(compilation_, scope_, statement.position, "fit");
    const int row = scope_.out.routine().code[start].a;
    compile_fit_start(compilation_, scope_, statement);
    const int next = count_rounds(statement);
    scope_.emit(statement.position, Op::statement, row, -1);
    compile_round_start(compilation_, scope_, statement);
    const std::vector<int> breaks = compile(statement.blocks.front(), Jumps::Role::fit);
    scope_.emit(statement.position, Op::statement, row, -1);
    compile_round_end(compilation_, scope_, statement);
    scope_.emit(statement.position, Op::jump, next);
    scope_.out.land(next);
    for (const int address : breaks) scope_.out.land(address);
    compile_fit_end(compilation_, scope_, statement);
    fit_ = nullptr;
  }

  void each(const Statement& statement) {
    const Block& block = statement.blocks.front();
    condition(block, "for");
    const int counter = scope_.out.hidden_register("entry");
    scope_.out.hidden_register("entries");
    scope_.emit(block.position, Op::begin_for, 0, counter);
    const int next = scope_.emit(block.position, Op::next_entry, 0, counter);
    scope_.emit(statement.name.position, Op::set, scope_.out.named_register(statement.name.text));
    loop_body(block, next, next);
  }

  bool shares_frames(const Statement& frames) const {
    for (const auto& [name, value] : frames.options) {
      if (!same_in_any_case(name.text, "split")) continue;
      const std::optional<std::string_view> word =
          word_for(frames_instruction().parameter("split"), value.terms[0].text);
      if (!word || value.terms.size() > 1) scope_.fail(value.position, "split must be image or frame");
      return word == "frame";
    }
    return false;
  }

  void frames(const Statement& statement) {
    const std::vector<syntax::Operand>& operands = statement.operands;
    if (operands.size() != 3 || operands[1].form != syntax::Operand::Form::name ||
        !same_in_any_case(operands[1].terms[0].text, "as")) {
      scope_.fail(statement.position, "expected: frames FILE as NAME");
    }
    const int start = begin_statement(compilation_, scope_, statement.position, "frames");
    const int row = scope_.out.routine().code[start].a;
    compile_operand(compilation_, scope_, operands[0], frames_instruction().parameter("file"));
    if (shares_frames(statement)) {
      const int share = scope_.emit(operands[0].position, Op::share_frames);
      compile_frame_taking(compilation_, scope_, statement, scope_.emit(statement.position, Op::statement, row, -1));
      compile(statement.blocks.front(), Jumps::Role::shared_frame);
      scope_.emit(statement.position, Op::leave);
      return scope_.out.land(share);
    }
    const int loop = scope_.out.hidden_register("frames");
    scope_.emit(operands[0].position, Op::begin_frames, 0, loop);
    const int round = scope_.emit(statement.position, Op::statement, row, -1);
    const int next = scope_.emit(operands[0].position, Op::next_frame, 0, loop);
    compile_frame_taking(compilation_, scope_, statement, round);
    loop_body(statement.blocks.front(), round, next);
  }

  void loop(const Statement& statement) {
    const Block& block = statement.blocks.front();
    const int start = condition(block, "while");
    loop_body(block, start, scope_.emit(block.position, Op::jump_unless));
  }

  void branch(const Statement& statement) {
    std::vector<int> exits;
    for (const Block& block : statement.blocks) {
      if (block.condition.empty()) {
        compile(block);
        break;
      }
      condition(block, "if");
      const int skip = scope_.emit(block.position, Op::jump_unless);
      compile(block);
      if (&block != &statement.blocks.back()) exits.push_back(scope_.emit(block.position, Op::jump));
      scope_.out.land(skip);
    }
    for (const int address : exits) scope_.out.land(address);
  }

  void where(const Statement& statement) {
    condition(statement.blocks.front(), "where");
    for (const Block& block : statement.blocks) {
      scope_.emit(block.position, block.condition.empty() ? Op::invert_where : Op::begin_where);
      compile(block, Jumps::Role::where);
    }
    scope_.emit(statement.position, Op::end_where);
  }

  Compilation& compilation_;
  Scope scope_;
  Jumps jumps_;
  const Statement* fit_ = nullptr;  // The one that is open.
};

}  // namespace

void compile_file(Compilation& compilation, int file) {
  if (!compilation.files_emitted.insert(file).second) return;
  StatementCompiler(compilation, compilation.script(), file).compile(compilation.units[file].script);
}

void compile_earlier_parameters(Compilation& compilation) {
  // The script's own units come first, and then the newest.
  std::set<std::string_view> declared;
  for (int file = 0; file < std::ssize(compilation.units); ++file) {
    const Unit& unit = compilation.units[file];
    for (const Statement& statement : unit.script.statements) {
      if (statement.kind != Kind::parameter || !declared.insert(statement.name.text).second) continue;
      const auto given = compilation.options.parameters.find(statement.name.text);
      if (!unit.is_earlier || given == compilation.options.parameters.end()) continue;
      StatementCompiler(compilation, compilation.script(), file).replace_parameter(statement, given->second);
    }
  }
}

void compile_earlier_procs(Compilation& compilation) {
  // Each may add calls.
  for (std::size_t call = 0; call < compilation.program.proc_calls.size(); ++call) {
    const int routine = compilation.program.proc_calls[call].routine;
    if (!compilation.program.routines[routine].code.empty()) continue;
    const Statement& proc =
        *std::ranges::find_if(compilation.procs, [&](const auto& entry) { return entry.second == routine; })->first;
    StatementCompiler(compilation, compilation.script(), compilation.definitions.of(proc).file).procedure(proc);
  }
}

}  // namespace cnum::compiler
