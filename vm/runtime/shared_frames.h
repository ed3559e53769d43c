// What `frames ... split=frame` carries between the script and the frames, which on a cluster are each one rank's.
#pragma once

#include <set>
#include <sstream>

#include "vm/instructions/files.h"

namespace cnum {

// With any image whole, on this rank's own back end.
Value brought_here(Team* team, Value value);

// Whether a register still holds what it did.
bool is_unchanged(const Value& before, const Value& now);

// What frames print and add to animations, held until it can be passed on in their order.
class FrameProducts {
 public:
  std::ostringstream printed;
  std::ostringstream warnings;
  std::exception_ptr failure;  // It is thrown in its turn.

  // Every rank has had at most one frame since the last call.
  void pass_on(const Animations::Held& held, Context& script, std::ostream& script_warnings);

 private:
  std::set<std::string> warned_;
  std::set<std::string> written_;
};

}  // namespace cnum
