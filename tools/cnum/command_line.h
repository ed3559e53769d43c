#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/registry.h"
#include "vm/compiler/compiler.h"
#include "vm/instructions/call.h"

namespace cnum {

struct CommandLine {
  std::optional<std::string> answer;  // To --help, --list or --version: print it, and do nothing else.

  std::optional<std::string> script_text;
  std::optional<std::string> script_file;  // "-" is standard input, as is having neither.
  std::vector<std::string> arguments;
  CompileOptions compile_options;

  const BackendEntry* backend = nullptr;
  BackendOptions backend_options;
  Settings settings;
  bool check = false;
  bool disassemble = false;
  bool viz = false;
  std::optional<std::string> report_file;
};

// Throws Error for a wrong call.
CommandLine parse_command_line(const std::vector<std::string>& words);

}  // namespace cnum
