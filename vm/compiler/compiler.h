#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "vm/bytecode/program.h"

namespace cnum {

inline constexpr std::size_t kMaxScriptBytes = std::size_t{8} << 20;

struct Script {
  std::string name;  // For messages.
  std::string text;
  std::filesystem::path file;  // Empty if it came from elsewhere; it then includes from the working directory.
};

struct CompileOptions {
  std::vector<std::filesystem::path> include_folders;
  std::map<std::string, std::string> parameters;  // Values that replace those of `param` statements.
};

// Throws ScriptError at the first fault in the script, and Error for one in the options.
Program compile(Script script, const CompileOptions& options);

}  // namespace cnum
