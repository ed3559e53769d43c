// The help, all of it made from the declarations of instructions and functions and from the library's comments.
#pragma once

#include <string>
#include <vector>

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

}  // namespace cnum
