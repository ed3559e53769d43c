#include "vm/compiler/definitions.h"

#include <fmt/format.h>

#include <algorithm>

#include "grammar/parse.h"
#include "stdlib/library.h"
#include "vm/compiler/fault.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/functions.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

using Kind = syntax::Statement::Kind;

bool is_in_standard_library(std::string_view name) {
  for (const LibraryFile& file : library_files()) {
    for (const char* keyword : {"def", "proc", "dynamics"}) {
      if (file.text.find(fmt::format("\n{} {} ", keyword, name)) != std::string_view::npos) return true;
    }
  }
  return false;
}

}  // namespace

std::string usage_of(const syntax::Statement& definition) {
  if (definition.kind == Kind::gene || definition.kind == Kind::tem)
    return usage(gene_instruction(), definition.name.text);
  if (definition.kind == Kind::function) {
    std::vector<std::string_view> names;
    for (const syntax::Operand& operand : definition.operands) names.push_back(operand.terms[0].text);
    return fmt::format("{}({})", definition.name.text, fmt::join(names, ", "));
  }
  std::string text = definition.name.text;
  for (const syntax::Operand& operand : definition.operands) text += " " + operand.terms[0].text;
  return definition.kind == Kind::dynamics ? usage(dynamics_instruction(), text) : text;
}

const Instruction* instruction_of(const syntax::Statement& definition) {
  if (definition.kind == Kind::gene) return &gene_instruction();
  return definition.kind == Kind::dynamics ? &dynamics_instruction()
         : definition.kind == Kind::tem    ? &tem_instruction()
                                           : nullptr;
}

Definitions::Definitions(const std::deque<Unit>& units, bool of_functions)
    : units_(units), of_functions_(of_functions), tables_(units.size()) {
  for (std::size_t file = 0; file < units.size(); ++file) {
    collect(units[file].script, {.file = static_cast<int>(file), .scope = &units[file].script});
  }
}

void Definitions::collect(const syntax::Block& block, Definition place) {
  for (const syntax::Statement& statement : block.statements) {
    if (of_functions_ ? statement.kind == Kind::function : statement.is_callable()) {
      place.statement = &statement;
      tables_[place.file][statement.name.text].push_back(&(all_[&statement] = place));
    }
    for (const syntax::Block& inner : statement.blocks) {
      Definition inner_place = place;
      inner_place.is_in_proc |= statement.kind == Kind::procedure;
      // Names are bound before the run, so a definition in one branch cannot stand for the other's too.
      if (statement.kind == Kind::procedure || statement.kind == Kind::branch) inner_place.scope = &inner;
      collect(inner, inner_place);
    }
  }
}

const Definition* Definitions::own(const syntax::Word& name, int file) const {
  const auto entry = tables_[file].find(name.text);
  if (entry == tables_[file].end()) return nullptr;
  const int line = name.position.line;
  const auto visible = [&](const Definition* definition) {
    return definition->scope->position.line < line && line <= definition->scope->end_line;
  };
  const std::vector<const Definition*>& list = entry->second;
  const auto later =
      std::ranges::upper_bound(list, line, {}, [](const Definition* each) { return each->statement->position.line; });
  if (const auto before = std::find_if(std::make_reverse_iterator(later), list.rend(), visible);
      before != list.rend()) {
    return *before;
  }
  const auto after = std::find_if(later, list.end(), visible);
  return after != list.end() ? *after : nullptr;
}

const Definition* Definitions::exported(std::string_view name, int file) const {
  const auto entry = tables_[file].find(name);
  if (entry == tables_[file].end()) return nullptr;
  const auto last = std::find_if(entry->second.rbegin(), entry->second.rend(), [&](const Definition* definition) {
    return definition->scope == &units_[file].script;
  });
  return last != entry->second.rend() ? *last : nullptr;
}

const Definition* Definitions::included(std::string_view name, int file, std::vector<bool>& searched) const {
  searched[file] = true;
  const Definition* in_library = nullptr;
  const std::map<int, int>& includes = units_[file].includes;
  for (auto include = includes.rbegin(); include != includes.rend(); ++include) {
    if (searched[include->second]) continue;
    const Definition* found = exported(name, include->second);
    if (found == nullptr) found = included(name, include->second, searched);
    if (found != nullptr && !units_[found->file].is_standard) return found;
    if (in_library == nullptr) in_library = found;
  }
  return in_library;
}

const Definition* Definitions::anywhere(std::string_view name) const {
  for (std::size_t file = 0; file < units_.size(); ++file) {
    if (const Definition* found = exported(name, static_cast<int>(file))) return found;
  }
  return nullptr;
}

const Definition* Definitions::find(const syntax::Word& name, int file) const {
  if (const Definition* found = own(name, file)) return found;
  std::vector<bool> searched(units_.size());
  const Definition* from_include = included(name.text, file, searched);
  if (from_include != nullptr && !units_[from_include->file].is_standard) return from_include;
  for (int other = 0; !units_[file].is_standard && other < std::ssize(units_); ++other) {
    const Definition* found =
        units_[other].is_earlier && !units_[other].is_standard ? exported(name.text, other) : nullptr;
    if (found != nullptr) return found;
  }
  return from_include;
}

std::vector<std::string_view> Definitions::names() const {
  std::vector<std::string_view> all;
  for (const Table& table : tables_) {
    for (const auto& entry : table) all.push_back(entry.first);
  }
  return all;
}

std::variant<const Definition*, const Instruction*> Definitions::resolve(const syntax::Word& name, int file) const {
  if (const Definition* found = find(name, file)) return found;
  if (const Instruction* found = find_instruction(name.text)) return found;
  if (const Definition* found = anywhere(name.text)) return found;
  throw Fault(locate(file, name.position),
              fmt::format("there is no instruction, gene or proc called '{}'{}", name.text, advice(name.text, file)));
}

std::string Definitions::advice(std::string_view name, int file) const {
  if (const auto entry = tables_[file].find(name); entry != tables_[file].end()) {
    return fmt::format(" here; the one on line {} holds only inside its block",
                       entry->second[0]->statement->position.line);
  }
  if (is_in_standard_library(name)) return "; it is in the standard library, so add: include ip.cdo";
  if (find_function(name) != nullptr) return fmt::format("; it is a function, as in: out = {}(...)", name);
  if (same_in_any_case(name, "for")) return "; write: for x in [1 2 3], or for a counted loop: repeat N as i";
  if (same_in_any_case(name, "fit") || same_in_any_case(name, "minimize"))
    return "; a fit is written: fit NAME... rounds=N, then its lines and minimize LOSS, then end";
  if (same_in_any_case(name, "function")) return "; a function is written: function name(a, b) = EXPRESSION";
  std::vector<std::string_view> names = this->names();
  for (const Instruction& instruction : instructions()) names.push_back(instruction.name);
  names.insert(names.end(), syntax::kKeywords.begin(), syntax::kKeywords.end());
  return suggestion(name, names);
}

}  // namespace cnum::compiler
