#include "vm/api/library_index.h"

#include <algorithm>
#include <sstream>

#include "vm/compiler/definitions.h"

namespace cnum {
namespace {

using Kind = syntax::Statement::Kind;

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string without_dashes(const std::string& comment) {
  return comment.substr(std::min<std::size_t>(3, comment.size()));
}

std::vector<std::string> aliases_in(const std::vector<std::string>& comment) {
  constexpr std::string_view kLead = "Also called:";
  std::vector<std::string> aliases;
  for (const std::string& line : comment) {
    if (!line.starts_with(kLead)) continue;
    std::istringstream words(line.substr(kLead.size()));
    for (std::string word; words >> word;) aliases.push_back(word.substr(0, word.find_first_of(",.")));
  }
  return aliases;
}

LibraryEntry entry_of(const syntax::Statement& statement, const std::vector<std::string>& lines) {
  LibraryEntry entry{statement.name.text, compiler::usage_of(statement)};
  if (statement.kind != Kind::procedure) entry.options_topic = statement.kind == Kind::gene ? "gene" : "dynamics";
  const auto first = lines.begin() + statement.position.line - 1;
  auto comment = first;
  while (comment != lines.begin() && comment[-1].starts_with("--")) --comment;
  std::transform(comment, first, std::back_inserter(entry.comment), without_dashes);
  entry.aliases = aliases_in(entry.comment);
  entry.source.assign(first, std::find(first, lines.end(), ""));
  return entry;
}

}  // namespace

std::vector<LibraryFamily> library_index() {
  std::vector<SourceFile> files;
  const std::deque<compiler::Unit> units = compiler::load_standard_library(files);
  std::vector<LibraryFamily> families;
  for (std::size_t file = 0; file < units.size(); ++file) {
    const std::vector<std::string> lines = lines_of(files[file].text);
    LibraryFamily family{files[file].name, without_dashes(lines.front())};
    for (const syntax::Statement& statement : units[file].script.statements) {
      const bool defines =
          statement.kind == Kind::gene || statement.kind == Kind::procedure || statement.kind == Kind::dynamics;
      if (defines) family.entries.push_back(entry_of(statement, lines));
    }
    if (!family.entries.empty()) families.push_back(std::move(family));
  }
  return families;
}

}  // namespace cnum
