// The standard library's text is part of the program, so it is found wherever the program is moved.
#pragma once

#include <span>
#include <string_view>

namespace cnum {

struct LibraryFile {
  std::string_view name;  // As `include` spells it.
  std::string_view text;
  std::string_view syntax;  // The text as the build parsed it, for syntax::unpack().
};

std::span<const LibraryFile> library_files();

}  // namespace cnum
