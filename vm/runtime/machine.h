#pragma once

#include <iostream>
#include <string>
#include <vector>

#include "vm/bytecode/program.h"
#include "vm/instructions/call.h"
#include "vm/runtime/report.h"

namespace cnum {

inline constexpr std::size_t kMaxCallDepth = 1000;
inline constexpr std::size_t kMaxTextBytes = std::size_t{16} << 20;

// The world that a program runs in.
struct Environment {
  Backend& backend;
  std::ostream& out;
  Settings settings;
  std::vector<std::string> arguments;
  Report* report = nullptr;
  std::ostream& warnings = std::cerr;
};

// Throws ScriptError, at the first use, if the program names a $N beyond `count`.
void check_arguments(const Program& program, std::size_t count);

// Throws ScriptError if a statement fails.
void run(const Program& program, const Environment& environment);

}  // namespace cnum
