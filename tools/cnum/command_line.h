#pragma once

#include <cnum/cnum.h>

namespace cnum {

struct CommandLine {
  std::optional<std::string> answer;  // To --help, --list or --version: print it, and do nothing else.

  std::optional<std::string> topic;  // Of --help, if there is a script that may define it.
  std::optional<std::string> script_text;
  std::optional<std::string> script_file;  // "-" is standard input, as is having neither.
  std::vector<std::string> arguments;
  std::map<std::string, std::string> parameters;

  Options options;
  bool check = false;
  bool disassemble = false;
  bool progress = false;
  std::optional<bool> viz;
  std::optional<std::string> report_file;
};

// Throws Error for a wrong call.
CommandLine parse_command_line(const std::vector<std::string>& words);

}  // namespace cnum
