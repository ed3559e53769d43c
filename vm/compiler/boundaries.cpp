// The options of a boundary, on statements that are no instruction.
#include "vm/instructions/boundaries.h"

#include <fmt/format.h>

#include "vm/compiler/compilation.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

std::optional<int> boundary_option_named(std::string_view name) {
  const auto& all = boundary_options();
  const auto* found = std::ranges::find_if(all, [&](const Parameter& own) { return same_in_any_case(own.name, name); });
  return found != all.end() ? std::optional(static_cast<int>(found - all.begin())) : std::nullopt;
}

std::optional<Boundary> literal_boundary(int option, const syntax::Operand& value) {
  const syntax::Term& term = value.terms.back();
  if (term.kind == syntax::Term::Kind::number) return Boundary{.value = term.number};
  const bool is_word = value.form == syntax::Operand::Form::name || term.kind == syntax::Term::Kind::text;
  if (!is_word || !word_for(boundary_options()[option], term.text)) return std::nullopt;
  return boundary_of(option, Text{term.text});
}

}  // namespace

std::vector<const syntax::Option*> compile_boundary(Compilation& compilation, const Scope& scope,
                                                    const std::vector<syntax::Option>& options, Op op, int reg) {
  std::vector<const syntax::Option*> others;
  std::set<int> given;
  for (const syntax::Option& option : options) {
    const std::optional<int> index = boundary_option_named(option.name.text);
    if (!index) {
      others.push_back(&option);
      continue;
    }
    const Parameter& parameter = boundary_options()[*index];
    if (!given.insert(*index).second)
      scope.fail(option.name.position, fmt::format("{} is given twice", parameter.name));
    compile_operand(compilation, scope, option.value, parameter);
    scope.emit(option.value.position, op, *index, reg);
  }
  return others;
}

void check_sides(const Scope& scope, std::initializer_list<const std::vector<syntax::Option>*> lists, bool are_all) {
  BoundaryOptions known;
  std::optional<syntax::Position> position;
  for (const std::vector<syntax::Option>* list : lists) {
    for (const auto& [name, value] : *list) {
      const std::optional<int> index = boundary_option_named(name.text);
      if (!index || known.given[*index]) continue;
      if (!(known.given[*index] = literal_boundary(*index, value))) return;
      if (!position && list == *lists.begin()) position = name.position;
    }
  }
  if (!position || !(are_all || known.given[BoundaryOptions::kAllSides])) return;
  try {
    known.sides();
  } catch (const Error& error) {
    scope.fail(*position, error.what());
  }
}

}  // namespace cnum::compiler
