#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/base/error.h"

namespace cnum {

struct Location {
  int file = 0;  // In Program::files.
  int line = 1;
  int column = 1;  // In characters.
};

struct SourceFile {
  std::string name;
  std::string text;
  std::optional<Location> included_at;
};

// An Error with its place. The text is all that the command prints: `file:line:column: error: cause`, the line and a
// caret, and the calls and includes that led there.
class ScriptError : public Error {
 public:
  // `calls` are the calls under way, innermost first.
  ScriptError(const std::vector<SourceFile>& files, const Location& location, std::string_view cause,
              const std::vector<Location>& calls = {});
};

// The same text, with `warning:` for `error:`.
std::string warning_text(const std::vector<SourceFile>& files, const Location& location, std::string_view cause,
                         const std::vector<Location>& calls);

}  // namespace cnum
