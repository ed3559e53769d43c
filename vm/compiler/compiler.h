#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "vm/bytecode/program.h"

namespace cnum {

inline constexpr std::size_t kMaxScriptBytes = std::size_t{8} << 20;

struct Script {
  std::string name;  // For messages.
  std::string text;
  std::filesystem::path file;         // Empty if it came from elsewhere; it then includes from the working directory.
  std::optional<std::string> result;  // If set, the text is an expression, and this register gets its value.
};

namespace compiler {
struct Remembered;
}

// The definitions of earlier scripts, for a later one to call.
using KnownDefinitions = std::shared_ptr<const compiler::Remembered>;

struct CompileOptions {
  std::vector<std::filesystem::path> include_folders;
  std::map<std::string, std::string> parameters;  // Values that replace those of `param` statements.
  std::set<std::string> registers;                // Those that are written before the script starts.
  KnownDefinitions earlier;
};

// Throws ScriptError at the first fault in the script, and Error for one in the options.
// `known`, unless null, gets the definitions of this script and of the earlier ones.
Program compile(Script script, const CompileOptions& options, KnownDefinitions* known = nullptr);

}  // namespace cnum
