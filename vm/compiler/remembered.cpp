#include "vm/compiler/remembered.h"

#include <set>

namespace cnum::compiler {
namespace {

using Kind = syntax::Statement::Kind;

void keep_with_includes(const std::deque<Unit>& units, int unit, std::map<int, int>& kept) {
  if (!kept.try_emplace(unit).second) return;
  for (const auto& [line, included] : units[unit].includes) keep_with_includes(units, included, kept);
}

}  // namespace

KnownDefinitions remember(std::deque<Unit> units, const std::vector<SourceFile>& files) {
  // A definition of the user's and one of the library's do not replace each other, and neither does a param or a
  // function.
  std::set<std::tuple<bool, Kind, std::string_view>> names;
  std::map<int, int> kept;  // From the old number to the new.
  for (int unit = 0; unit < std::ssize(units); ++unit) {
    for (const syntax::Statement& statement : units[unit].script.statements) {
      if (!statement.is_definition() && statement.kind != Kind::parameter) continue;
      if (names
              .emplace(units[unit].is_standard, statement.is_callable() ? Kind::call : statement.kind,
                       statement.name.text)
              .second)
        keep_with_includes(units, unit, kept);
    }
  }
  for (int next = 0; auto& [old_number, number] : kept) number = next++;
  const auto remembered = std::make_shared<Remembered>();
  for (const auto& [old_number, number] : kept) {
    Unit& unit = remembered->units.emplace_back(std::move(units[old_number]));
    unit.is_earlier = true;
    for (auto& [line, included] : unit.includes) included = kept.at(included);
    remembered->files.push_back({files[old_number].name, files[old_number].text});
  }
  return remembered;
}

void recall(const Remembered& earlier, std::deque<Unit>& units, std::vector<SourceFile>& files) {
  const auto first = static_cast<int>(units.size());
  for (const Unit& unit : earlier.units) {
    for (auto& [line, included] : units.emplace_back(unit).includes) included += first;
  }
  files.insert(files.end(), earlier.files.begin(), earlier.files.end());
}

std::vector<const syntax::Statement*> definitions_in(const Remembered& earlier) {
  std::vector<const syntax::Statement*> all;
  for (const Unit& unit : earlier.units) {
    for (const syntax::Statement& statement : unit.script.statements) {
      if (statement.is_definition()) all.push_back(&statement);
    }
  }
  return all;
}

}  // namespace cnum::compiler
