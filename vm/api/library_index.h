// The standard library as its comments describe it.
#pragma once

#include <string>
#include <vector>

#include "grammar/syntax.h"
#include "vm/bytecode/diagnostic.h"

namespace cnum {

struct LibraryEntry {
  std::string name;
  std::string usage;
  std::string options_topic;         // The help that lists its options; none for a proc.
  std::vector<std::string> comment;  // The lines directly above it, without their `--`. The first is a summary.
  std::vector<std::string> aliases;  // From the comment's line `Also called: ONE, TWO.`
  std::vector<std::string> source;   // Its lines.
};

// Of a definition in that file, which need not be the library's.
LibraryEntry entry_of(const syntax::Statement& statement, const SourceFile& file);

// One file; its first line is its title.
struct LibraryFamily {
  std::string file;
  std::string title;
  std::vector<LibraryEntry> entries;
};

// In the order that ip.cdo includes them.
std::vector<LibraryFamily> library_index();

}  // namespace cnum
