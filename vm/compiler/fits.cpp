// `fit` and `minimize`.
#include <fmt/format.h>

#include "vm/compiler/compilation.h"
#include "vm/instructions/fitting.h"

namespace cnum::compiler {
namespace {

const std::string& register_of(const syntax::Operand& operand) { return operand.terms[0].text; }

void emit_site(const Compilation& compilation, const Scope& scope, syntax::Position position, Site site) {
  compilation.program.sites.push_back(std::move(site));
  scope.emit(position, Op::execute, static_cast<int>(compilation.program.sites.size()) - 1);
}

// Those of the fit's options that the site's instruction is to get: `rate`, or all others.
void add_fit_options(Compilation& compilation, const Scope& scope, const syntax::Statement& fit, bool rate,
                     Site& site) {
  std::set<std::string_view> given;
  for (const auto& [name, value] : fit.options) {
    const Parameter& option = option_named(scope, name, fit_instruction(), "fit");
    if (!given.insert(option.name).second) scope.fail(name.position, fmt::format("{} is given twice", option.name));
    if ((option.name == "rate") != rate) continue;
    compile_operand(compilation, scope, value, option);
    site.inputs.push_back({&site.instruction->parameter(option.name), scope.at(value.position)});
  }
}

// The site takes the fit's registers, and gives them back. No mask holds them in place.
void emit_on_registers(const Compilation& compilation, const Scope& scope, const syntax::Statement& fit, Site site) {
  const Parameter* parameter = &site.instruction->parameter("register");
  for (const syntax::Operand& operand : fit.operands) {
    scope.load(register_of(operand), operand.position);
    site.inputs.push_back({parameter, scope.at(operand.position)});
    site.outputs.push_back(parameter);
  }
  emit_site(compilation, scope, fit.position, std::move(site));
  for (const syntax::Operand& operand : fit.operands)
    scope.emit(operand.position, Op::set, scope.out.named_register(register_of(operand)));
}

bool has_minimize(const syntax::Block& block) {
  return std::ranges::any_of(block.statements, [](const syntax::Statement& statement) {
    return statement.kind == syntax::Statement::Kind::minimize || std::ranges::any_of(statement.blocks, has_minimize);
  });
}

}  // namespace

void compile_fit_start(Compilation& compilation, const Scope& scope, const syntax::Statement& fit) {
  if (fit.operands.empty()) scope.fail(fit.position, "expected the registers to change, as in: fit A z rounds=100");
  if (!has_minimize(fit.blocks.front()))
    scope.fail(fit.position, "this fit has no line such as: minimize mean((out - target) ^ 2)");
  Site site{&fit_instruction(), {}, {&fit_instruction().parameter("rounds")}};
  std::set<std::string_view> names;
  for (const syntax::Operand& operand : fit.operands) {
    if (operand.form != syntax::Operand::Form::name)
      scope.fail(operand.position, "expected a register for fit to change");
    if (!names.insert(register_of(operand)).second)
      scope.fail(operand.position, fmt::format("'{}' is given twice", register_of(operand)));
    scope.emit(operand.position, Op::constant, compilation.add_constant(Text{register_of(operand)}));
    site.inputs.push_back({&fit_instruction().parameter("name"), scope.at(operand.position)});
  }
  add_fit_options(compilation, scope, fit, false, site);
  emit_site(compilation, scope, fit.position, std::move(site));
}

void compile_round_start(Compilation& compilation, const Scope& scope, const syntax::Statement& fit) {
  emit_on_registers(compilation, scope, fit, {&begin_round_instruction()});
}

void compile_minimize(Compilation& compilation, const Scope& scope, const syntax::Statement& fit,
                      const syntax::Statement& minimize) {
  const Instruction& instruction = minimize_instruction();
  begin_statement(compilation, scope, minimize.position, "minimize");
  compile_expression(compilation, scope, minimize.expression);
  emit_site(compilation, scope, minimize.position,
            {&instruction,
             {{&instruction.parameter("loss"), scope.at(minimize.position)}},
             {fit.operands.size(), &instruction.parameter("gradient")}});
  for (const syntax::Operand& operand : fit.operands)
    scope.emit(minimize.position, Op::set, scope.out.named_register(gradient_register(register_of(operand))));
}

void compile_round_end(Compilation& compilation, const Scope& scope, const syntax::Statement& fit) {
  Site site{&end_round_instruction()};
  add_fit_options(compilation, scope, fit, true, site);
  emit_on_registers(compilation, scope, fit, std::move(site));
}

void compile_fit_end(Compilation& compilation, const Scope& scope, const syntax::Statement& fit) {
  emit_site(compilation, scope, fit.position, {&end_fit_instruction()});
}

}  // namespace cnum::compiler
