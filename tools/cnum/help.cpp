#include "tools/cnum/help.h"

#include <fmt/format.h>

#include <algorithm>

#include "tools/cnum/library_index.h"
#include "vm/core/error.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/functions.h"
#include "vm/values/names.h"

namespace cnum {
namespace {

std::vector<const Instruction*> all_instructions() {
  std::vector<const Instruction*> all;
  for (const Instruction& instruction : instructions()) all.push_back(&instruction);
  all.insert(all.end(), {&gene_instruction(), &dynamics_instruction()});
  return all;
}

std::string indented(std::string_view text) {
  std::string result = "    ";
  for (const char character : text) result.append(1, character).append(character == '\n' ? "    " : "");
  return result + "\n";
}

std::string row(const std::string& label, const Parameter& parameter) {
  std::string text = fmt::format("  {:<11}{}", label, parameter.help);
  if (parameter.type == Type::number || parameter.type == Type::whole || parameter.type == Type::word) {
    text += " (" + expectation(parameter);
    if (parameter.fallback) text += "; default " + to_string(Number{*parameter.fallback});
    if (parameter.type == Type::word) text += fmt::format("; default {}", parameter.words.front());
    text += ")";
  }
  return text + "\n";
}

std::string page(const Instruction& instruction) {
  const bool is_defined = find_instruction(instruction.name) == nullptr;
  const std::string_view name = &instruction == &dynamics_instruction() ? "NAME OPERAND..." : "NAME";
  std::string text =
      fmt::format("{}\n{}\n\n", usage(instruction, is_defined ? name : instruction.name), instruction.summary);
  for (const Parameter& operand : instruction.operands) {
    if (operand.presence != Presence::hidden) text += row(placeholder(operand), operand);
  }
  for (const Parameter& option : instruction.options) text += row(fmt::format("{}=", option.name), option);
  return text + "\nExample:\n" + indented(instruction.example);
}

std::string signature(const Function& function) { return fmt::format("{}({})", function.name, function.operands); }

std::string page(const LibraryEntry& entry, const LibraryFamily& family) {
  return fmt::format("{}\n{}\n\nIn {}, which comes with: include ip.cdo\n{}", entry.usage,
                     fmt::join(entry.comment, "\n"), family.file,
                     indented(fmt::format("{}", fmt::join(entry.source, "\n"))));
}

}  // namespace

std::string list_of_names() {
  std::string text = "Instructions\n";
  const auto add = [&](std::string_view name, std::string_view summary) {
    text += fmt::format("  {:<28} {}\n", name, summary);
  };
  for (const Instruction* instruction : all_instructions()) add(instruction->name, instruction->summary);
  text += "\nFunctions\n";
  for (const Function& function : functions()) add(signature(function), function.summary);
  for (const LibraryFamily& family : library_index()) {
    text += fmt::format("\n{} (include ip.cdo)\n", family.title);
    for (const LibraryEntry& entry : family.entries) add(entry.name, entry.comment.front());
  }
  return text;
}

std::string help_on(std::string_view name) {
  std::vector<std::string> pages;
  std::vector<std::string_view> names;
  const auto is_asked_for = [&](std::string_view candidate) {
    return same_in_any_case(names.emplace_back(candidate), name);
  };
  for (const Instruction* instruction : all_instructions()) {
    if (is_asked_for(instruction->name) || (instruction == &gene_instruction() && is_asked_for("def"))) {
      pages.push_back(page(*instruction));
    }
  }
  for (const Function& function : functions()) {
    if (is_asked_for(function.name)) pages.push_back(fmt::format("{}\n{}\n", signature(function), function.summary));
  }
  const std::vector<LibraryFamily> families = library_index();
  for (const LibraryFamily& family : families) {
    for (const LibraryEntry& entry : family.entries) {
      if (is_asked_for(entry.name)) pages.push_back(page(entry, family));
    }
  }
  if (pages.empty()) {
    const std::string hint = suggestion(name, names);
    throw Error(
        fmt::format("there is no help on '{}'{}", name, hint.empty() ? "; cnum --list names all that has some" : hint));
  }
  return fmt::format("{}", fmt::join(pages, "\n"));
}

}  // namespace cnum
