#pragma once

#include "tools/cnum/command_line.h"
#include "tools/cnum/progress.h"
#include "tools/cnum/terminal_view.h"

namespace cnum {

// A machine as the command has it, with progress on a terminal and windows where they are on.
class Session {
 public:
  Session(const CommandLine& line, std::ostream& out, std::ostream& errors);

  Machine& machine() { return machine_; }
  // From now on SHOW and PLOT draw there, if windows are on but have no display.
  void draw_in_terminal(std::ostream& out);
  // Does `work` on the machine, and then writes what the command line asks to know of it.
  void run(const std::function<void()>& work);
  // Serves the windows for a moment. False if none is open.
  bool serve_windows();

 private:
  Options options_with_streams(std::ostream& out);

  const CommandLine& line_;
  std::ostream& errors_;
  bool is_at_terminal_;
  std::shared_ptr<Progress> progress_;
  Machine machine_;
  std::shared_ptr<LiveView> view_;
  std::shared_ptr<TerminalView> terminal_;
};

}  // namespace cnum
