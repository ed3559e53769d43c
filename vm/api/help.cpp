#include "vm/api/help.h"

#include <cnum/cnum.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backends/base/error.h"
#include "vm/api/library_index.h"
#include "vm/compiler/remembered.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/files.h"
#include "vm/instructions/fitting.h"
#include "vm/instructions/functions.h"
#include "vm/values/names.h"

namespace cnum {
namespace {

struct StatementHelp {
  std::string_view keyword;
  std::string_view form;
  std::string_view summary;
};

// Those that the grammar knows; `def` and `dynamics` are explained with the instructions that they lead to.
constexpr std::array kStatements{
    StatementHelp{"repeat", "repeat COUNT [as NAME]\n    ...\nend", "Runs the block COUNT times; NAME counts from 0."},
    StatementHelp{"for", "for NAME in MATRIX\n    ...\nend", "Runs the block for each entry, in reading order."},
    StatementHelp{"minimize", "minimize NUMBER",
                  "In a fit: takes the gradient of a loss through all that the round has done."},
    StatementHelp{"while", "while NUMBER\n    ...\nend", "Runs the block for as long as a number is positive."},
    StatementHelp{"break", "break", "Leaves the innermost loop."},
    StatementHelp{"if", "if NUMBER\n    ...\n[else if NUMBER\n    ...]\n[else\n    ...]\nend",
                  "Runs the first block whose number is positive."},
    StatementHelp{"where", "where MASK\n    ...\n[elsewhere\n    ...]\nend",
                  "Lets writes to images reach only the cells where MASK is positive."},
    StatementHelp{"jump", "LABEL:\n...\njump LABEL COUNT",
                  "Goes to a label or a line's number COUNT times, then falls through."},
    StatementHelp{"proc", "proc NAME OPERAND...\n    ...\nend",
                  "Defines a procedure: operands by reference, other names local."},
    StatementHelp{"function", "function NAME(OPERAND, ...) = EXPRESSION",
                  "Defines a function for expressions; its other names are params."},
    StatementHelp{"pi", "pi", "3.14159..., unless a register of that name has been written."},
    StatementHelp{"param", "param NAME = VALUE", "A register that -D NAME=VALUE can replace, and every proc can read."},
    StatementHelp{"include", "include FILE", "Reads a .cdo script or a .tem template, once."},
};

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
    if (parameter.type == Type::word && label.ends_with('='))
      text += fmt::format("; default {}", parameter.words.front());
    text += ")";
  }
  return text + "\n";
}

std::string page(const Instruction& instruction) {
  const bool is_defined = find_instruction(instruction.name) == nullptr;
  const std::string_view name = &instruction == &dynamics_instruction() ? "NAME OPERAND..." : "NAME";
  std::string text = fmt::format(
      "{}\n{}\n\n",
      &instruction == &fit_instruction()      ? "fit REGISTER... rounds=N [as COUNTER]\n    ...\n    minimize LOSS\nend"
      : &instruction == &frames_instruction() ? "frames FILE as FRAME\n    ...\nend"
                                              : usage(instruction, is_defined ? name : instruction.name),
      instruction.summary);
  for (const Parameter& operand : instruction.operands) {
    if (operand.presence != Presence::hidden) text += row(placeholder(operand), operand);
  }
  for (const Parameter& option : instruction.options) text += row(fmt::format("{}=", option.name), option);
  return text + "\nExample:\n" + indented(instruction.example);
}

HelpTopic topic(const Instruction& instruction) {
  const std::string name(instruction.name);
  HelpTopic result{name, name, std::string(instruction.summary), page(instruction)};
  if (&instruction == &gene_instruction()) result.aliases = {"def"};
  return result;
}

HelpTopic topic(const Function& function) {
  const std::string signature = fmt::format("{}({})", function.name, function.operands);
  return {std::string(function.name), signature, std::string(function.summary),
          fmt::format("{}\n{}\n", signature, function.summary)};
}

HelpTopic topic(const LibraryEntry& entry, const LibraryFamily& family) {
  std::string text = fmt::format("{}\n{}\n", entry.usage, fmt::join(entry.comment, "\n"));
  if (!entry.options_topic.empty()) text += fmt::format("Options: see cnum --help {}\n", entry.options_topic);
  text += fmt::format("\nNeeds `include ip.cdo`. From {}:\n", family.file);
  text += indented(fmt::format("{}", fmt::join(entry.source, "\n")));
  return {entry.name, entry.name, entry.comment.front(), text, entry.aliases};
}

}  // namespace

std::vector<HelpSection> help_sections() {
  std::vector<HelpSection> sections{{"Statements"}};
  for (const auto& [keyword, form, summary] : kStatements) {
    sections.back().topics.push_back(
        {std::string(keyword), std::string(keyword), std::string(summary), fmt::format("{}\n{}\n", form, summary)});
  }
  sections.back().topics.push_back(topic(frames_instruction()));
  sections.back().topics.push_back(topic(fit_instruction()));
  sections.push_back({"Instructions"});
  for (const Instruction& instruction : instructions()) sections.back().topics.push_back(topic(instruction));
  sections.back().topics.push_back(topic(gene_instruction()));
  sections.back().topics.push_back(topic(dynamics_instruction()));
  sections.back().topics.push_back(topic(tem_instruction()));

  sections.push_back({"Functions"});
  for (const Function& function : functions()) sections.back().topics.push_back(topic(function));
  for (const LibraryFamily& family : library_index()) {
    sections.push_back({"Library: " + family.title});
    for (const LibraryEntry& entry : family.entries) sections.back().topics.push_back(topic(entry, family));
  }
  return sections;
}

std::optional<std::string> help_on_own(std::string_view name, const KnownDefinitions& known) {
  for (std::size_t file = 0; known && file < known->units.size(); ++file) {
    const std::vector<syntax::Statement>& statements = known->units[file].script.statements;
    const auto found = std::find_if(statements.rbegin(), statements.rend(), [&](const syntax::Statement& statement) {
      return statement.is_definition() && statement.name.text == name;
    });
    if (known->units[file].is_standard || found == statements.rend()) continue;
    const LibraryEntry entry = entry_of(*found, known->files[file]);
    std::string text = entry.usage + "\n";
    for (const std::string& line : entry.comment) text += line + "\n";
    if (!entry.options_topic.empty()) text += fmt::format("Options: see cnum --help {}\n", entry.options_topic);
    return text + fmt::format("\nFrom {}:\n", known->files[file].name) +
           indented(fmt::format("{}", fmt::join(entry.source, "\n")));
  }
  return std::nullopt;
}

std::string list_of_names() {
  std::string text;
  for (const HelpSection& section : help_sections()) {
    text += section.title + "\n";
    for (const HelpTopic& each : section.topics) text += fmt::format("  {:<28} {}\n", each.label, each.summary);
    text += "\n";
  }
  return text + "The library needs `include ip.cdo`. To learn more of any name: cnum --help NAME\n";
}

// An alias serves where nothing has that name itself.
std::string help_on(std::string_view name) {
  const std::vector<HelpSection> sections = help_sections();
  const auto is_asked_for = [&](std::string_view candidate) { return same_in_any_case(candidate, name); };
  std::vector<std::string_view> names;
  std::vector<std::string_view> pages;
  std::vector<std::string_view> pages_by_alias;
  for (const HelpSection& section : sections) {
    for (const HelpTopic& each : section.topics) {
      names.push_back(each.name);
      if (is_asked_for(each.name)) pages.push_back(each.page);
      if (std::ranges::any_of(each.aliases, is_asked_for)) pages_by_alias.push_back(each.page);
    }
  }
  if (pages.empty()) pages = pages_by_alias;
  if (pages.empty()) {
    const std::string hint = suggestion(name, names);
    throw Error(fmt::format("there is no help on '{}'{}", name, hint.empty() ? "; cnum --list gives the names" : hint));
  }
  return fmt::format("{}", fmt::join(pages, "\n"));
}

}  // namespace cnum
