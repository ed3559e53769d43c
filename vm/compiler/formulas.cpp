// Output functions and the bodies of `dynamics`. Each becomes a routine that reads only its own operands, and that the
// VM runs once a call on states that are still pending, to get their MiniVM program.
#include <fmt/format.h>

#include <algorithm>

#include "vm/compiler/compilation.h"
#include "vm/instructions/boundaries.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

using syntax::Statement;

const std::string& name_of(const syntax::Operand& operand) { return operand.terms.front().text; }

// Makes a further operand of each name in `expression` that is no register yet and that `wanted` accepts.
template <class Wanted>
void capture(const syntax::Expression& expression, Emitter& out, CompiledFormula& formula, Wanted wanted) {
  for (const syntax::Term& term : expression) {
    if (term.kind != syntax::Term::Kind::name || out.has_register(term.text) || !wanted(term.text)) continue;
    out.named_register(term.text);
    ++out.routine().operands;
    formula.captured.push_back({term.text, term.position});
  }
}

void compile_output_function(Compilation& compilation, const Scope& scope, const Statement& gene,
                             CompiledFormula& formula) {
  scope.out.named_register("x");
  scope.out.routine().operands = 1;
  capture(gene.expression, scope.out, formula, [](const std::string&) { return true; });
  compile_expression(compilation, scope, gene.expression);
}

// The equation of each layer, by the layer's name.
std::map<std::string_view, const Statement*> equations_of(const Scope& scope, const Statement& dynamics) {
  std::vector<std::string_view> operands;
  operands.reserve(dynamics.operands.size());
  for (const syntax::Operand& operand : dynamics.operands) operands.push_back(name_of(operand));
  const std::set<std::string_view> is_operand(operands.begin(), operands.end());

  std::map<std::string_view, const Statement*> equations;
  for (const Statement& line : dynamics.blocks.front().statements) {
    const std::string& name = line.name.text;
    if (line.kind != Statement::Kind::equation && line.kind != Statement::Kind::assignment) {
      scope.fail(line.position, "dynamics holds only equations (x' = ...) and intermediate values (v = ...)");
    }
    if (line.kind == Statement::Kind::assignment) {
      if (!is_operand.contains(name)) continue;
      scope.fail(line.position,
                 fmt::format("'{0}' is an operand, so it cannot be assigned; its equation is {0}' = ...", name));
    }
    if (!is_operand.contains(name)) {
      scope.fail(line.position,
                 fmt::format("'{}' is no operand of {}{}", name, dynamics.name.text, suggestion(name, operands)));
    }
    if (const auto [first, is_new] = equations.emplace(name, &line); !is_new) {
      scope.fail(line.position,
                 fmt::format("'{}' already has an equation, on line {}", name, first->second->position.line));
    }
  }
  if (equations.empty()) scope.fail(dynamics.position, "dynamics needs an equation, such as x' = -x");
  return equations;
}

void refuse_unknown_names(const Scope& scope, const syntax::Expression& expression) {
  for (const syntax::Term& term : expression) {
    if (term.kind != syntax::Term::Kind::name || scope.out.has_register(term.text) || term.text == kPi) continue;
    const std::vector<std::string>& known = scope.out.routine().registers;
    scope.fail(term.position, fmt::format("'{}' is no operand, param or earlier value of this dynamics{}", term.text,
                                          suggestion(term.text, {known.begin(), known.end()})));
  }
}

void compile_layer_boundary(Compilation& compilation, const Scope& scope, const Statement& line) {
  if (line.options.empty()) return;
  if (line.kind != Statement::Kind::equation)
    scope.fail(line.options[0].name.position,
               "a value is computed from the layers, so a boundary goes on a layer's equation");
  const auto others =
      compile_boundary(compilation, scope, line.options, Op::layer_boundary, scope.out.named_register(line.name.text));
  if (!others.empty()) {
    scope.fail(others[0]->name.position,
               "an equation takes only its layer's boundary; other options go on the dynamics line, or on its call");
  }
  check_sides(scope, {&line.options}, false);
}

void compile_equations(Compilation& compilation, const Scope& scope, const Statement& dynamics,
                       CompiledFormula& formula) {
  const std::map<std::string_view, const Statement*> equations = equations_of(scope, dynamics);
  for (std::size_t i = 0; i < dynamics.operands.size(); ++i) {
    (equations.contains(name_of(dynamics.operands[i])) ? formula.layers : formula.constants).push_back(i);
  }
  std::vector<const syntax::Operand*> operands;
  for (const auto* group : {&formula.layers, &formula.constants}) {
    for (const std::size_t i : *group) operands.push_back(&dynamics.operands[i]);
  }
  declare_operands(scope, operands);

  const std::vector<Statement>& lines = dynamics.blocks.front().statements;
  const auto is_parameter = [&](const std::string& name) { return compilation.parameters.contains(name); };
  for (const Statement& line : lines) {
    capture(line.expression, scope.out, formula, is_parameter);
    for (const syntax::Option& option : line.options) {
      if (!word_for(boundary_options().back(), option.value.terms[0].text))
        capture(option.value.terms, scope.out, formula, is_parameter);
    }
  }
  for (const Statement& line : lines) compile_layer_boundary(compilation, scope, line);

  TimedPlace place{.has_state = true};
  for (const auto& [name, equation] : equations) place.names.emplace(name, Traits{.evolves = true});
  for (const Statement& line : lines) {
    refuse_unknown_names(scope, line.expression);
    const Traits traits =
        compile_expression(compilation, {scope.out, scope.owner, scope.file, &place}, line.expression);
    const bool is_rate = line.kind == Statement::Kind::equation;
    if (!is_rate) place.names[line.name.text] = traits;
    formula.is_noisy |= is_rate && traits.is_noisy;
    scope.emit(line.position, Op::set, scope.out.named_register(line.name.text + (is_rate ? "'" : "")));
  }
  for (const std::size_t layer : formula.layers) scope.load(name_of(dynamics.operands[layer]) + "'", dynamics.position);
}

}  // namespace

void declare_operands(const Scope& scope, const std::vector<const syntax::Operand*>& operands) {
  for (const syntax::Operand* operand : operands) {
    if (scope.out.has_register(name_of(*operand))) {
      scope.fail(operand->position, fmt::format("two operands are called '{}'", name_of(*operand)));
    }
    scope.out.named_register(name_of(*operand));
  }
  scope.out.routine().operands = static_cast<int>(operands.size());
}

const CompiledFormula& formula_of(Compilation& compilation, const Definition& definition) {
  const Statement& statement = *definition.statement;
  const auto [entry, is_new] = compilation.formulas.try_emplace(&statement);
  CompiledFormula& formula = entry->second;
  if (!is_new) return formula;

  const int routine = compilation.add_routine(statement.name.text);
  formula.constant = compilation.add_constant(Formula{routine});
  const Scope scope{compilation.emitters[routine], compilation.emitters[routine], definition.file};
  if (statement.kind == Statement::Kind::gene) {
    compile_output_function(compilation, scope, statement, formula);
  } else {
    compile_equations(compilation, scope, statement, formula);
  }
  scope.emit(statement.position, Op::leave);
  return formula;
}

}  // namespace cnum::compiler
