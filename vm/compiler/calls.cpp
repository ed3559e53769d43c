// Statements that call something: operands and options are matched with a declaration.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "vm/compiler/compilation.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/files.h"
#include "vm/instructions/gene.h"
#include "vm/instructions/stepping.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

using syntax::Operand;
using syntax::Statement;

// For `name` and `(name)`.
const std::string* register_named_by(const Operand& operand) {
  const bool is_register = operand.terms.size() == 1 && operand.terms[0].kind == syntax::Term::Kind::name;
  return is_register ? &operand.terms[0].text : nullptr;
}

void check_operand_count(const Scope& scope, const Statement& call, std::size_t least, std::size_t most,
                         const std::string& expected) {
  const std::size_t count = call.operands.size();
  if (count >= least && count <= most) return;
  scope.fail(count > most ? call.operands[most].position : call.position,
             fmt::format("found {} operand{} but expected: {}", count, count == 1 ? "" : "s", expected));
}

// Emits the inputs of one instruction as they are added, then the instruction and the stores of its outputs.
class SiteBuilder {
 public:
  SiteBuilder(Compilation& compilation, const Instruction& instruction, std::string_view name)
      : compilation_(compilation), name_(name), site_{&instruction} {}

  void add(const Scope& scope, const Operand& operand, const Parameter& parameter) {
    given_.insert(parameter.name);
    if (parameter.type == Type::table && register_named_by(operand) != nullptr) {
      scope.emit(operand.position, Op::load_any, scope.out.named_register(*register_named_by(operand)));
      pushed(scope, operand.position, parameter.name);
    } else if (parameter.type != Type::destination) {
      const int address = scope.out.next_address();
      compile_operand(compilation_, scope, operand, parameter);
      pushed(scope, operand.position, parameter.name);
      if (scope.out.next_address() == address + 1) site_.inputs.back().address = address;
      if (parameter.type != Type::changed) return;
    }
    const std::string* name = register_named_by(operand);
    if (name == nullptr) {
      scope.fail(operand.position, fmt::format("expected a register to write: {}", what_is_written(parameter)));
    }
    if (!written_.insert(*name).second)
      scope.fail(operand.position, fmt::format("this statement writes '{}' twice", *name));
    site_.outputs.push_back(&parameter);
    destinations_.push_back({scope, {*name, operand.position}});
  }

  void add(const Scope& scope, const Operand& operand, std::string_view parameter) {
    add(scope, operand, site_.instruction->parameter(parameter));
  }

  // Those that were not given already, by an operand or an earlier list.
  void add_options(const Scope& scope, const std::vector<syntax::Option>& options) {
    std::set<std::string_view> in_this_list;
    for (const syntax::Option& option : options) {
      const Parameter& parameter = option_named(scope, option.name, *site_.instruction, name_);
      if (!in_this_list.insert(parameter.name).second) {
        scope.fail(option.name.position, fmt::format("{} is given twice", parameter.name));
      }
      if (!given_.contains(parameter.name)) add(scope, option.value, parameter);
    }
  }

  // LEARN takes them as hidden operands, and has no use for some.
  void add_options_to_learn(const Scope& scope, const std::vector<syntax::Option>& options) {
    for (const syntax::Option& option : options) {
      if (const Parameter* hidden = learn_operand_for(option_named(scope, option.name, gene_instruction(), name_)))
        add(scope, option.value, *hidden);
    }
  }

  // Tells a gene apart in any script of this process.
  void add_identity(const Scope& scope, const Definition& gene) {
    const auto& [name, position] = gene.statement->name;
    const Text identity{
        fmt::format("{} of file {}, line {}", name, compilation_.units[gene.file].serial, position.line)};
    scope.emit(position, Op::constant, compilation_.add_constant(identity));
    pushed(scope, position, "identity");
  }

  // The library's entries are made for their own steps, stable or not.
  void vouch_for_step(const Scope& scope, syntax::Position position) {
    if (given_.contains("dt") || given_.contains("A") || given_.contains("method")) return;
    scope.emit(position, Op::constant, compilation_.add_constant(Number{1}));
    pushed(scope, position, "own dt");
  }

  void add_text(const Scope& scope, const syntax::Expression& text, std::string_view as) {
    const auto [known, is_new] = compilation_.literals.try_emplace(&text);
    if (is_new) known->second = compilation_.add_constant(Text{text.front().text});
    scope.emit(text.front().position, Op::constant, known->second);
    pushed(scope, text.front().position, as);
  }

  void add_formula(const Scope& scope, const Definition& definition, std::string_view as,
                   std::string_view captured_as) {
    const CompiledFormula& formula = formula_of(compilation_, definition);
    scope.emit(definition.statement->position, Op::constant, formula.constant);
    pushed(scope, definition.statement->position, as);
    for (const syntax::Word& name : formula.captured) {
      scope.load(name.text, name.position);
      pushed(scope, name.position, captured_as);
    }
  }

  void finish(const Scope& scope, syntax::Position position, int statement_address) {
    compilation_.program.sites.push_back(std::move(site_));
    scope.emit(position, Op::execute, static_cast<int>(compilation_.program.sites.size()) - 1);
    for (const auto& [place, name] : destinations_) {
      // A table grows whatever the masks.
      if (compilation_.program.sites.back().outputs.front()->type == Type::table) {
        place.emit(name.position, Op::set, place.out.named_register(name.text));
      } else {
        place.store(name.text, name.position);
      }
    }
    if (!destinations_.empty() && &destinations_[0].first.owner == &scope.out) {
      scope.out.routine().code[statement_address].b = scope.out.named_register(destinations_[0].second.text);
    }
  }

 private:
  std::string what_is_written(const Parameter& parameter) const {
    if (parameter.presence == Presence::hidden) return "a layer evolves in place, so first put its start in one";
    if (std::ranges::count(site_.instruction->operands, parameter.name, &Parameter::name) > 0)
      return "the " + placeholder(parameter) + " of " + usage(*site_.instruction, name_);
    return fmt::format("{}=REGISTER", parameter.name);
  }

  void pushed(const Scope& scope, syntax::Position position, std::string_view parameter) {
    site_.inputs.push_back({&site_.instruction->parameter(parameter), scope.at(position)});
  }

  Compilation& compilation_;
  std::string_view name_;
  Site site_;
  std::set<std::string_view> given_;
  std::set<std::string_view> written_;
  std::vector<std::pair<Scope, syntax::Word>> destinations_;
};

// Where a constant operand stands, which may change with time().
Scope timed(const Scope& scope) {
  static const TimedPlace kOperand;
  return {scope.out, scope.owner, scope.file, &kOperand};
}

bool is_file(const Operand& operand) {
  return operand.form == Operand::Form::text ||
         (operand.form == Operand::Form::word && operand.terms[0].text.find_first_of("./") != std::string::npos);
}

void add_declared_operands(SiteBuilder& site, const Scope& scope, const Statement& call,
                           const Instruction& instruction) {
  const auto count = [&](Presence presence) {
    return static_cast<std::size_t>(std::ranges::count(instruction.operands, presence, &Parameter::presence));
  };
  const std::size_t least = count(Presence::required);
  check_operand_count(scope, call, least,
                      count(Presence::repeated) > 0 ? call.operands.size() : least + count(Presence::optional),
                      usage(instruction, call.name.text));

  // The thesis's grammar puts the register before the file, and its examples the file first.
  const bool takes_file = least == 2 && instruction.operands[0].type == Type::file;
  const bool file_is_second = takes_file && is_file(call.operands[1]);
  if (file_is_second && is_file(call.operands[0])) {
    scope.fail(call.operands[1].position, "both operands look like files, and one must be a register");
  }
  std::size_t next = 0;
  for (const Parameter& parameter : instruction.operands) {
    const std::size_t times = parameter.presence == Presence::repeated ? call.operands.size() - least : 1;
    for (const std::size_t end = std::min(next + times, call.operands.size()); next < end; ++next) {
      const bool may_change = &instruction == &tem_instruction() && next == 0;
      site.add(may_change ? timed(scope) : scope, call.operands[file_is_second ? 1 - next : next], parameter);
    }
  }
}

// The options and the formula that a `def` or `dynamics` brings to each of its calls.
void add_definition(SiteBuilder& site, const Scope& scope, const Definition& definition, bool to_learn = false) {
  const Statement& statement = *definition.statement;
  if (statement.kind == Statement::Kind::dynamics) {
    site.add_formula(scope, definition, "equations", "constant");
  } else if (statement.kind == Statement::Kind::tem) {
    site.add_text(scope, statement.expression, "template");
  } else if (!statement.expression.empty()) {
    site.add_formula(scope, definition, "output", "captured");
  }
  to_learn ? site.add_options_to_learn(scope, statement.options) : site.add_options(scope, statement.options);
}

// The call's own time wins over time= on it, and that over the definition's.
void refuse_settling_noise(const Scope& scope, const Statement& call, const Statement& dynamics) {
  const Operand* time = call.operands.size() > dynamics.operands.size() ? &call.operands.back() : nullptr;
  bool asks = false;
  for (const Statement* statement : {&call, &dynamics}) {
    for (const auto& [name, value] : statement->options) {
      if (time == nullptr && same_in_any_case(name.text, "time")) time = &value;
      asks |= same_in_any_case(name.text, "settled");
    }
  }
  if (asks || time == nullptr ||
      (time->form != Operand::Form::computed && word_for(time_operand(), time->terms.back().text)))
    scope.fail(call.position, std::string(kNoiseNeverSettles));
}

void add_dynamics_operands(SiteBuilder& site, const Scope& scope, const Statement& call, const Statement& dynamics,
                           const CompiledFormula& formula) {
  const std::size_t count = dynamics.operands.size();
  check_operand_count(scope, call, count, count + 1, usage_of(dynamics));
  for (const std::size_t layer : formula.layers) {
    site.add(scope, call.operands[layer], "result");
    site.add(scope, call.operands[layer], "layer");
  }
  for (const std::size_t constant : formula.constants) site.add(timed(scope), call.operands[constant], "constant");
  if (formula.is_noisy) refuse_settling_noise(scope, call, dynamics);
  if (call.operands.size() > count) site.add(scope, call.operands.back(), "time");
}

// Returns the gene, whose name is the first operand.
const Definition* add_learn_operands(Compilation& compilation, SiteBuilder& site, const Scope& scope, Statement call) {
  const Definition* gene = nullptr;
  if (!call.operands.empty()) {
    Operand& name = call.operands.front();
    if (name.form == Operand::Form::name) {
      const auto callee = compilation.definitions.resolve({name.terms[0].text, name.position}, scope.file);
      if (callee.index() == 0 && std::get<0>(callee)->statement->kind == Statement::Kind::gene)
        gene = std::get<0>(callee);
    }
    if (gene == nullptr) scope.fail(name.position, "expected the name of a gene, as a def gives it");
    name.form = Operand::Form::text;
    name.terms[0].kind = syntax::Term::Kind::text;
  }
  for (const auto& [name, value] : call.options) {
    const auto is_named = [&word = name.text](const Parameter& option) { return same_in_any_case(option.name, word); };
    if (std::ranges::any_of(gene_instruction().options, is_named) &&
        std::ranges::none_of(learn_instruction().options, is_named)) {
      scope.fail(name.position, fmt::format("LEARN runs the gene as its def says, so put {}= there", name.text));
    }
  }
  if (call.operands.size() == 5 && word_for(time_operand(), call.operands[4].terms[0].text)) {
    scope.fail(call.operands[4].position, "LEARN needs a time, as a gene that it tries may never settle");
  }
  add_declared_operands(site, scope, call, learn_instruction());
  return gene;
}

void compile_proc_call(Compilation& compilation, const Scope& scope, const Statement& call, const Statement& proc) {
  check_operand_count(scope, call, proc.operands.size(), proc.operands.size(), usage_of(proc));
  const auto routine = compilation.procs.find(&proc);
  if (routine == compilation.procs.end()) scope.fail(call.position, "a proc must be defined outside every block");

  static const Parameter kAnyOperand{"an operand", Type::anything};
  ProcCall site{routine->second};
  std::vector<int> temporaries;
  for (const Operand& operand : call.operands) {
    if (const std::string* name = register_named_by(operand)) {
      site.registers.push_back(scope.out.named_register(*name));
      if (*name == kPi) {  // Reading it gives it its value.
        scope.load(*name, operand.position);
        scope.emit(operand.position, Op::drop);
      }
      continue;
    }
    compile_operand(compilation, scope, operand, kAnyOperand);
    site.registers.push_back(temporaries.emplace_back(scope.out.hidden_register("operand")));
    scope.emit(operand.position, Op::set_computed, temporaries.back());
  }
  if (const auto others = compile_boundary(compilation, scope, call.options, Op::boundary); !others.empty()) {
    scope.fail(
        others[0]->name.position,
        fmt::format("{} is a proc, and takes no options but boundary, left, right, top and bottom", call.name.text));
  }
  check_sides(scope, {&call.options}, false);
  site.has_boundary = !call.options.empty();
  compilation.program.proc_calls.push_back(std::move(site));
  scope.emit(call.position, Op::call, static_cast<int>(compilation.program.proc_calls.size()) - 1);
  for (const int temporary : temporaries) scope.emit(call.position, Op::clear, temporary);
}

}  // namespace

const Parameter& option_named(const Scope& scope, const syntax::Word& name, const Instruction& instruction,
                              std::string_view callee) {
  std::vector<std::string_view> names;
  for (const Parameter& option : instruction.options) {
    if (same_in_any_case(option.name, name.text)) return option;
    names.push_back(option.name);
  }
  std::string hint = suggestion(name.text, names);
  if (hint.empty() && !names.empty()) hint = fmt::format("; its options are {}", fmt::join(names, ", "));
  scope.fail(name.position, fmt::format("{} has no option '{}'{}", callee, name.text, hint));
}

int begin_statement(Compilation& compilation, const Scope& scope, syntax::Position position, std::string name,
                    int destination) {
  compilation.program.statements.push_back({scope.at(position), std::move(name)});
  return scope.emit(position, Op::statement, static_cast<int>(compilation.program.statements.size()) - 1, destination);
}

void compile_call(Compilation& compilation, const Scope& scope, const Statement& call) {
  const auto callee = compilation.definitions.resolve(call.name, scope.file);
  const Definition* definition = callee.index() == 0 ? std::get<0>(callee) : nullptr;
  const int start = begin_statement(compilation, scope, call.position,
                                    definition != nullptr ? call.name.text : std::string(std::get<1>(callee)->name));
  if (definition != nullptr && definition->statement->kind == Statement::Kind::procedure) {
    return compile_proc_call(compilation, scope, call, *definition->statement);
  }

  const Instruction& instruction =
      definition != nullptr ? *instruction_of(*definition->statement) : *std::get<1>(callee);
  SiteBuilder site(compilation, instruction, call.name.text);
  if (&instruction == &dynamics_instruction()) {
    add_dynamics_operands(site, scope, call, *definition->statement, formula_of(compilation, *definition));
  } else if (&instruction == &learn_instruction()) {
    definition = add_learn_operands(compilation, site, scope, call);
  } else {
    add_declared_operands(site, scope, call, instruction);
  }
  site.add_options(scope, call.options);
  check_sides(scope, {&call.options, definition != nullptr ? &definition->statement->options : &call.options}, true);
  if (definition != nullptr) {
    const Scope definers{scope.out, definition->is_in_proc ? scope.out : compilation.script(), definition->file};
    // What a script learns does not change the library's own procs.
    const bool may_have_learned = &instruction == &gene_instruction() && !compilation.units[scope.file].is_standard;
    if (may_have_learned || &instruction == &learn_instruction()) site.add_identity(definers, *definition);
    if (compilation.units[definition->file].is_standard && &instruction != &learn_instruction())
      site.vouch_for_step(scope, call.position);
    add_definition(site, definers, *definition, &instruction == &learn_instruction());
  }
  site.finish(scope, call.position, start);
}

void compile_frame_taking(Compilation& compilation, const Scope& scope, const Statement& frames, int start) {
  SiteBuilder site(compilation, frames_instruction(), "frames");
  site.add(scope, frames.operands.back(), "frame");
  site.add_options(scope, frames.options);
  site.finish(scope, frames.position, start);
}

void compile_forgetting(Compilation& compilation, const Scope& scope, const Definition& gene) {
  SiteBuilder site(compilation, forget_instruction(), "def");
  site.add_identity(scope, gene);
  site.finish(scope, gene.statement->position, 0);
}

void check_definition(Compilation& compilation, const Definition& definition) {
  Routine unused;
  Emitter scratch(unused);
  SiteBuilder site(compilation, *instruction_of(*definition.statement), definition.statement->name.text);
  add_definition(site, {scratch, scratch, definition.file}, definition);
  check_sides({scratch, scratch, definition.file}, {&definition.statement->options}, true);
}

}  // namespace cnum::compiler
