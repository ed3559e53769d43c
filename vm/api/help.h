// The help, all of it made from the declarations of instructions and functions and from the library's comments.
#pragma once

#include <string>
#include <vector>

#include "vm/compiler/compiler.h"

namespace cnum {

struct HelpTopic {
  std::string name;
  std::string label;  // As a list shows it.
  std::string summary;
  std::string page;
  std::vector<std::string> aliases;
};

struct HelpSection {
  std::string title;
  std::vector<HelpTopic> topics;
};

// The statements, the instructions, the functions, and then the library by family.
std::vector<HelpSection> help_sections();

// From its comment and its text; nothing unless the user has defined that name.
std::optional<std::string> help_on_own(std::string_view name, const KnownDefinitions& known);

}  // namespace cnum
