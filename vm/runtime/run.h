#pragma once

#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "vm/bytecode/program.h"
#include "vm/instructions/call.h"
#include "vm/runtime/report.h"

namespace cnum {

inline constexpr std::size_t kMaxCallDepth = 1000;
inline constexpr std::size_t kMaxTextBytes = std::size_t{16} << 20;

// What one run leaves to the next, even if it fails.
struct PersistentState {
  std::map<std::string, Value, std::less<>> registers;
  std::set<std::string, std::less<>> passed_in;  // Registers that the caller has set. `param` leaves them alone.
  Seeds seeds;
  LastingObjects objects;
};

// The world that a program runs in.
struct Environment {
  Backend& backend;
  std::ostream& out;
  Settings settings;
  std::vector<std::string> arguments;
  Report* report = nullptr;
  std::ostream& warnings = std::cerr;
  Observer* observer = nullptr;
  PersistentState* persistent = nullptr;
};

// Throws ScriptError, at the first use, if the program names a $N beyond `count`.
void check_arguments(const Program& program, std::size_t count);

// Throws ScriptError if a statement fails, and passes on what an InterruptCheck or the observer throws.
void run(const Program& program, const Environment& environment);

}  // namespace cnum
