// What the command shows and obeys while a script runs: progress, windows and Ctrl-C.
#pragma once

#include <cnum/cnum.h>

#include <csignal>
#include <ostream>

namespace cnum {

// While it lasts, Ctrl-C interrupts the machine's run. A second one, before was_pressed(), ends the process.
class CtrlC {
 public:
  explicit CtrlC(Machine& machine);
  CtrlC(const CtrlC&) = delete;
  CtrlC& operator=(const CtrlC&) = delete;
  ~CtrlC();

  // Since the last call.
  static bool was_pressed();

 private:
  struct sigaction before_ {};
};

// A line on standard error for work that takes over a second.
class Progress : public Watcher {
 public:
  explicit Progress(std::ostream& terminal) : terminal_(terminal) {}

  // A stream that erases the line, and then writes to `stream`. It lasts as long as this does.
  std::ostream& erasing_before(std::ostream& stream);
  void erase();

  void on_run() override;
  void on_statement(std::string_view name, std::string_view file, int line) override;
  std::int64_t on_step(const Step& step) override;
  bool wants_images() const override { return false; }
  void on_remark(std::string_view text) override { remark_ = ", " + std::string(text); }
  void on_pulse() override;

 private:
  std::string network_text() const;

  std::ostream& terminal_;
  std::vector<std::unique_ptr<std::ostream>> streams_;
  bool is_shown_ = false;
  double next_at_ = 0;  // These are seconds on a steady clock.
  double run_began_ = 0;
  double network_began_ = 0;
  double stepped_at_ = 0;
  std::string_view statement_;
  int line_ = 0;
  std::string remark_;
  std::optional<Step> step_;
};

}  // namespace cnum
