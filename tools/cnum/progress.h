#pragma once

#include <cnum/cnum.h>

#include <ostream>

namespace cnum {

// A line on standard error for work that takes over a second. A terminal has it redrawn, and a log gets a new one
// ever more seldom.
class Progress : public Watcher {
 public:
  Progress(std::ostream& errors, bool is_terminal) : errors_(errors), is_terminal_(is_terminal) {}

  // It goes on watching, as all ranks of a cluster must if one does.
  void hush() { is_hushed_ = true; }

  // A stream that erases the line, and then writes to `stream`. It lasts as long as this does.
  std::ostream& erasing_before(std::ostream& stream);
  void erase();

  void on_run() override;
  void on_statement(std::string_view name, std::string_view file, int line) override;
  std::int64_t on_step(const Step& step) override;
  bool wants_images() const override { return false; }
  void on_remark(std::string_view text) override { remark_ = ", " + std::string(text); }
  void on_round(std::int64_t done, std::int64_t rounds, double loss) override;
  void on_pulse() override;

 private:
  std::string network_text() const;

  std::ostream& errors_;
  bool is_terminal_;
  bool is_hushed_ = false;
  std::vector<std::unique_ptr<std::ostream>> streams_;
  bool is_shown_ = false;
  double next_at_ = 0;  // These are seconds on a steady clock.
  double run_began_ = 0;
  double network_began_ = 0;
  double stepped_at_ = 0;
  std::string_view statement_;
  int line_ = 0;
  std::string remark_;
  std::string fit_;  // It outlasts the statements of a round.
  double first_round_ended_ = 0;
  std::optional<Step> step_;
};

}  // namespace cnum
