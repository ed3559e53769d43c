#pragma once

#include <map>
#include <string>
#include <string_view>

#include "vm/bytecode/program.h"
#include "vm/compiler/fault.h"

namespace cnum::compiler {

// Writes one routine.
class Emitter {
 public:
  explicit Emitter(Routine& routine) : routine_(routine) {}

  Routine& routine() const { return routine_; }

  // Returns the code's address.
  int emit(const Location& location, Op op, int a = 0, int b = 0);
  int next_address() const { return static_cast<int>(routine_.code.size()); }
  // Makes the jump at `address` go to the code that comes next.
  void land(int address) { routine_.code[address].a = next_address(); }

  bool has_register(std::string_view name) const { return named_.contains(name); }
  // Makes the register if it is new.
  int named_register(std::string_view name);
  // A new one that no script can name.
  int hidden_register(std::string_view purpose);

  // For loads in a place where a word would also fit, that place. A misspelt word looks like an unwritten register.
  std::map<int, const Parameter*> word_places;

 private:
  Routine& routine_;
  std::map<std::string, int, std::less<>> named_;
};

// What is certain of a value before the run.
struct Traits {
  bool evolves = false;  // It depends on a network's state, time or noise.
  bool is_noisy = false;
};

// Where time() has a value.
struct TimedPlace {
  bool has_state = false;  // In equations, and not only in an operand of their call.
  std::map<std::string, Traits, std::less<>> names;
};

// Where a piece of text stands, and where its code goes. A `def` is compiled into each of its calls, so its text may be
// in another file, and its registers the script's own while the code is a `proc`'s.
struct Scope {
  Emitter& out;
  Emitter& owner;  // Of the registers that the text names.
  int file = 0;
  const TimedPlace* timed = nullptr;

  Location at(syntax::Position position) const { return locate(file, position); }
  int emit(syntax::Position position, Op op, int a = 0, int b = 0) const { return out.emit(at(position), op, a, b); }
  int load(std::string_view name, syntax::Position position) const {
    return emit(position, &out == &owner ? Op::load : Op::load_global, owner.named_register(name));
  }
  void store(std::string_view name, syntax::Position position) const {
    emit(position, &out == &owner ? Op::store : Op::store_global, owner.named_register(name));
  }
  [[noreturn]] void fail(syntax::Position position, const std::string& cause) const {
    throw Fault(at(position), cause);
  }
};

}  // namespace cnum::compiler
