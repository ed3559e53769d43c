// Finds writes to a misspelt register, as in `totl = total + 1`. Each routine's names are judged on their own.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "vm/compiler/compilation.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

constexpr std::size_t kShortestJudged = 4;

struct RegisterUse {
  bool is_read = false;
  std::optional<Location> first_write;
};

// Two names that are one slip apart have one of these in common, so that not all pairs need be compared.
std::vector<std::string> shortenings_of(const std::string& name) {
  std::vector<std::string> forms{name};
  for (std::size_t at = 0; at < name.size(); ++at) forms.push_back(std::string(name).erase(at, 1));
  return forms;
}

class SlipFinder {
 public:
  explicit SlipFinder(const Compilation& compilation) : compilation_(compilation), program_(compilation.program) {
    for (const Routine& routine : program_.routines) uses_.emplace_back(routine.registers.size());
    for (const Unit& unit : compilation.units) note_definitions(unit.script);
    // What a proc does with an operand is done to its caller's register, and procs call each other in any order.
    do {
      has_learned_ = false;
      for (std::size_t routine = 0; routine < uses_.size(); ++routine) note_uses(routine);
    } while (has_learned_);
  }

  std::vector<std::string> warnings() {
    for (std::size_t routine = 0; routine < uses_.size(); ++routine) judge(routine);
    std::vector<std::string> texts;
    for (const auto& [place, text] : found_) texts.push_back(text);
    return texts;
  }

 private:
  // A `def` reads its registers only in its calls, which a later script may make.
  void note_definitions(const syntax::Block& block) {
    const auto note = [&](const syntax::Expression& terms) {
      for (const syntax::Term& term : terms) {
        if (term.kind == syntax::Term::Kind::name) named_by_definitions_.insert(term.text);
      }
    };
    for (const syntax::Statement& statement : block.statements) {
      for (const syntax::Block& inner : statement.blocks) note_definitions(inner);
      if (statement.kind == syntax::Statement::Kind::dynamics) note_parameters_in(statement.blocks.front());
      if (!statement.is_definition()) continue;
      note(statement.expression);
      for (const syntax::Option& option : statement.options) note(option.value.terms);
    }
  }

  void note_parameters_in(const syntax::Block& equations) {
    for (const syntax::Statement& line : equations.statements) {
      for (const syntax::Term& term : line.expression) {
        if (compilation_.parameters.contains(term.text)) named_by_definitions_.insert(term.text);
      }
    }
  }

  void note_read(RegisterUse& use) { has_learned_ |= !std::exchange(use.is_read, true); }

  void note_write(RegisterUse& use, const Location& location) {
    if (use.first_write) return;
    use.first_write = location;
    has_learned_ = true;
  }

  void note_uses(std::size_t routine) {
    std::vector<RegisterUse>& own = uses_[routine];
    for (const Code& code : program_.routines[routine].code) {
      if (code.op == Op::load) note_read(own[code.a]);
      if (code.op == Op::load_global) note_read(uses_[0][code.a]);
      if (code.op == Op::store || code.op == Op::set) note_write(own[code.a], code.location);
      if (code.op == Op::store_global) note_write(uses_[0][code.a], code.location);
      if (code.op != Op::call) continue;
      const ProcCall& call = program_.proc_calls[code.a];
      for (std::size_t i = 0; i < call.registers.size(); ++i) {
        const RegisterUse inside = uses_[call.routine][i];
        if (inside.is_read) note_read(own[call.registers[i]]);
        if (inside.first_write) note_write(own[call.registers[i]], code.location);
      }
    }
    for (const auto [local, global] : program_.routines[routine].inherited) {
      if (own[local].is_read) note_read(uses_[0][global]);
    }
  }

  bool is_suspect(std::size_t routine, int reg) const {
    const std::string& name = program_.routines[routine].registers[reg];
    const auto& [is_read, write] = uses_[routine][reg];
    if (is_read || !write || reg < program_.routines[routine].operands || name.size() < kShortestJudged) return false;
    const Unit& unit = compilation_.units[write->file];
    // A register that a machine holds already is known to its caller.
    return !unit.is_standard && !unit.is_earlier && !named_by_definitions_.contains(name) &&
           !(routine == 0 && compilation_.options.registers.contains(name));
  }

  // The caller reads a proc's operands. A script's results may be named after what it is given: `edges` from `edge`.
  bool may_be_meant(std::size_t routine, int reg) const {
    const RegisterUse& use = uses_[routine][reg];
    if (routine == 0) return use.is_read && use.first_write;
    return use.is_read || reg < program_.routines[routine].operands;
  }

  void judge(std::size_t routine) {
    const std::vector<std::string>& names = program_.routines[routine].registers;
    std::vector<int> suspects;
    std::vector<int> meant;
    for (int reg = 0; reg < std::ssize(names); ++reg) {
      // The compiler's own registers, gradients and the rates of a `dynamics` have names that no script can give.
      if (names[reg].size() > kLongestCompared || names[reg].find_first_of(".'(") != std::string::npos) continue;
      if (is_suspect(routine, reg)) suspects.push_back(reg);
      if (may_be_meant(routine, reg)) meant.push_back(reg);
    }
    if (suspects.empty()) return;

    std::unordered_map<std::string, std::vector<int>> by_shortening;
    for (const int reg : meant) {
      for (const std::string& form : shortenings_of(names[reg])) by_shortening[form].push_back(reg);
    }
    for (const int reg : suspects) {
      const Location& at = *uses_[routine][reg].first_write;
      for (const std::string& form : shortenings_of(names[reg])) {
        const std::vector<int>& near = by_shortening[form];
        const auto other =
            std::ranges::find_if(near, [&](int each) { return is_one_slip_apart(names[reg], names[each]); });
        if (other == near.end()) continue;
        const std::string cause =
            fmt::format("'{}' is written but never read; did you mean '{}'?", names[reg], names[*other]);
        found_.emplace(std::tuple(at.file, at.line, at.column), warning_text(program_.files, at, cause, {}));
        break;
      }
    }
  }

  const Compilation& compilation_;
  const Program& program_;
  std::vector<std::vector<RegisterUse>> uses_;  // By routine, then register.
  bool has_learned_ = false;
  std::set<std::string_view> named_by_definitions_;
  std::multimap<std::tuple<int, int, int>, std::string> found_;  // In the order of the text.
};

}  // namespace

std::vector<std::string> misspelt_registers(const Compilation& compilation) {
  return SlipFinder(compilation).warnings();
}

}  // namespace cnum::compiler
