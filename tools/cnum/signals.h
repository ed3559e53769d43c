#pragma once

#include <cnum/cnum.h>

#include <array>
#include <csignal>

namespace cnum {

// While it lasts, Ctrl-C, SIGTERM and SIGHUP interrupt the machine's run. A second Ctrl-C, before take(), ends the
// process. The other two often come twice, from a parent and to the whole group.
class SignalHandlers {
 public:
  explicit SignalHandlers(Machine& machine);
  SignalHandlers(const SignalHandlers&) = delete;
  SignalHandlers& operator=(const SignalHandlers&) = delete;
  ~SignalHandlers();

  // Whether one has come since the last call.
  static bool take();
  // Whether one has come that is not Ctrl-C, and so also ends the prompt.
  static bool ask_to_end() { return last() != SIGINT; }
  static int last();

 private:
  static constexpr std::array kCaught{SIGINT, SIGTERM, SIGHUP};

  std::array<struct sigaction, kCaught.size()> before_{};
};

}  // namespace cnum
