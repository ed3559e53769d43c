#pragma once

#include <stdexcept>
#include <string>

#include "grammar/syntax.h"
#include "vm/bytecode/diagnostic.h"

namespace cnum::compiler {

inline Location locate(int file, syntax::Position position) { return {file, position.line, position.column}; }

// What the compiler's passes throw. compile() turns it into a ScriptError, which needs the files' text.
class Fault : public std::runtime_error {
 public:
  Fault(const Location& place, const std::string& cause) : std::runtime_error(cause), location(place) {}
  Location location;
};

}  // namespace cnum::compiler
