#include "vm/api/library_index.h"

#include <algorithm>
#include <sstream>

#include "vm/compiler/definitions.h"
#include "vm/compiler/tem.h"

namespace cnum {
namespace {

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

// One with no block ends with the last line that has a part of it, or closes a bracket right after that.
int last_line_of(const syntax::Statement& statement, const std::vector<std::string>& lines) {
  if (!statement.blocks.empty()) return statement.blocks.back().end_line;
  int last = statement.position.line;
  const auto include = [&](const syntax::Expression& terms) {
    for (const syntax::Term& term : terms) last = std::max(last, term.position.line);
  };
  include(statement.expression);
  for (const syntax::Option& option : statement.options) include(option.value.terms);
  const auto closes = [](const std::string& line) {
    return line.find_first_of(")]>}") == line.find_first_not_of(" \t") && line.find_first_of(")]>}") != line.npos;
  };
  while (last < std::ssize(lines) && closes(lines[last])) ++last;
  return last;
}

}  // namespace

LibraryEntry entry_of(const syntax::Statement& statement, const SourceFile& file) {
  const std::vector<std::string> lines = lines_of(file.text);
  LibraryEntry entry{statement.name.text, compiler::usage_of(statement)};
  if (const Instruction* instruction = compiler::instruction_of(statement)) entry.options_topic = instruction->name;
  const auto first = lines.begin() + statement.position.line - 1;
  auto comment = first;
  while (comment != lines.begin() && comment[-1].starts_with("--")) --comment;
  std::transform(comment, first, std::back_inserter(entry.comment), without_dashes);
  entry.aliases = aliases_in(entry.comment);
  entry.source.assign(first,
                      compiler::is_tem_file(file.name) ? lines.end() : lines.begin() + last_line_of(statement, lines));
  return entry;
}

std::vector<LibraryFamily> library_index() {
  std::vector<SourceFile> files;
  const std::deque<compiler::Unit> units = compiler::load_standard_library(files);
  std::vector<LibraryFamily> families;
  for (std::size_t file = 0; file < units.size(); ++file) {
    const std::vector<std::string> lines = lines_of(files[file].text);
    LibraryFamily family{files[file].name, without_dashes(lines.front())};
    for (const syntax::Statement& statement : units[file].script.statements) {
      if (statement.is_definition()) family.entries.push_back(entry_of(statement, files[file]));
    }
    if (!family.entries.empty()) families.push_back(std::move(family));
  }
  return families;
}

}  // namespace cnum
