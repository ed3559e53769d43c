// Prints docs/library.md: all of the command's help, as one Markdown page.
#include <fmt/format.h>

#include <cctype>

#include "vm/api/help.h"

namespace {

constexpr std::string_view kIntroduction = R"(# Instructions, functions and the standard library

<!-- Made from the help by `cmake --build build --target reference_page`. Edit the sources, not this page. -->

This is all that `cnum --list` and `cnum --help NAME` say; [the manual](language.md) explains the language. The library
comes with `include ip.cdo`.

An object is +1 (black in pictures) and the background -1. A *binary* image holds nothing else; a truth image such as
`(picture > 0)` is one. A *grey* image holds anything between. A gene is called as `NAME U X0 OUT [TIME]` and brings its
own boundary, step and time, which options on the call replace. **Mind X0**: from a wrong start state a gene gives a
wrong picture and no error. A `dynamics` changes its layers in place, so start it on a copy.

Most binary genes have a boundary of -1 where the literature has 0 or zero flux, which makes them right on the border
too. `--help` also finds an entry by the names under "Also called", but a script must use the name in its heading.
)";

// As GitHub makes it from a heading.
std::string anchor(std::string_view heading) {
  std::string text;
  for (const unsigned char character : heading) {
    if (std::isalnum(character) != 0 || character == '-') text += static_cast<char>(std::tolower(character));
    if (character == ' ') text += '-';
  }
  return text;
}

}  // namespace

int main() {
  const std::vector<cnum::HelpSection> sections = cnum::help_sections();
  fmt::print("{}\n", kIntroduction);
  for (const cnum::HelpSection& section : sections) {
    fmt::print("- [{}](#{}):", section.title, anchor(section.title));
    for (const cnum::HelpTopic& topic : section.topics) fmt::print(" `{}`", topic.name);
    fmt::print("\n");
  }
  for (const cnum::HelpSection& section : sections) {
    fmt::print("\n## {}\n", section.title);
    for (const cnum::HelpTopic& topic : section.topics)
      fmt::print("\n### {}\n\n```text\n{}```\n", topic.name, topic.page);
  }
}
