#include "vm/api/completion.h"

#include <algorithm>
#include <map>
#include <set>

#include "grammar/parse.h"
#include "vm/api/help.h"
#include "vm/compiler/definitions.h"
#include "vm/compiler/remembered.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/files.h"
#include "vm/instructions/fitting.h"
#include "vm/instructions/functions.h"
#include "vm/values/names.h"

namespace cnum {
namespace {

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || (letter & 0x80) != 0;
}

// Removes the name at the end of `text`, and gives it.
std::string_view take_last_name(std::string_view& text) {
  const std::size_t start = std::find_if_not(text.rbegin(), text.rend(), is_in_name).base() - text.begin();
  return std::exchange(text, text.substr(0, start)).substr(start);
}

// Null for a `proc`.
std::map<std::string, const Instruction*, std::less<>> defined_names(const KnownDefinitions& known) {
  std::map<std::string, const Instruction*, std::less<>> names;
  if (!known) return names;
  for (const syntax::Statement* definition : definitions_in(*known)) {
    if (definition->is_callable()) names.emplace(definition->name.text, compiler::instruction_of(*definition));
  }
  return names;
}

}  // namespace

std::vector<std::string> completions(std::string_view line, const std::vector<std::string>& registers,
                                     const KnownDefinitions& known) {
  const std::string_view word = take_last_name(line);
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
  const std::string_view head(line.begin(), std::ranges::find_if_not(line, is_in_name));
  auto defined = defined_names(known);
  std::set<std::string> names;
  const auto offer = [&](std::string_view name, std::string_view ending = "") {
    if (same_in_any_case(name.substr(0, word.size()), word)) names.insert(std::string(name).append(ending));
  };
  const std::vector<const syntax::Statement*> own =
      known ? definitions_in(*known) : std::vector<const syntax::Statement*>();
  if (head == "help") {
    for (const syntax::Statement* definition : own) offer(definition->name.text);
    for (const HelpSection& section : help_sections()) {
      for (const HelpTopic& topic : section.topics) offer(topic.name);
    }
    return {names.begin(), names.end()};
  }
  for (const std::string& name : registers) offer(name);
  if (line.empty()) {
    for (const std::string_view keyword : syntax::kKeywords) offer(keyword);
    for (const std::string_view keyword : {"fit", "for", "function", "minimize"}) offer(keyword);
    for (const Instruction& instruction : instructions()) offer(instruction.name);
    for (const auto& [name, instruction] : defined) offer(name);
  }
  defined.insert({{"def", &gene_instruction()},
                  {"dynamics", &dynamics_instruction()},
                  {"fit", &fit_instruction()},
                  {"frames", &frames_instruction()}});
  const Instruction* callee = defined.contains(head) ? defined.find(head)->second : find_instruction(head);
  if (callee == nullptr || std::ranges::count(line, '(') > std::ranges::count(line, ')')) {
    for (const Function& function : functions()) offer(function.name, "(");
    for (const syntax::Statement* definition : own) {
      if (!definition->is_callable()) offer(definition->name.text, "(");
    }
  } else if (line.ends_with('=')) {
    line.remove_suffix(1);
    const auto option = std::ranges::find(callee->options, take_last_name(line), &Parameter::name);
    if (option != callee->options.end() && option->type == Type::word) names.clear();
    if (option != callee->options.end()) std::ranges::for_each(option->words, offer);
  } else {
    for (const Parameter& option : callee->options) offer(option.name, "=");
    for (const Parameter& operand : callee->operands) std::ranges::for_each(operand.words, offer);
  }
  return {names.begin(), names.end()};
}

}  // namespace cnum
