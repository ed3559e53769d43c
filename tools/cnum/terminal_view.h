#pragma once

#include <chrono>
#include <map>
#include <ostream>

#include "cnum/cnum.h"

namespace cnum {

// Draws what SHOW and PLOT have in the terminal, two pixels a character, where the windows cannot.
class TerminalView : public Watcher {
 public:
  TerminalView(std::ostream& out, const Options& options, std::shared_ptr<LiveView> windows)
      : out_(out), white_is_positive_(options.white_is_positive), windows_(std::move(windows)) {}

  // Draws what is waiting.
  void flush();

  bool wants_images() const override { return false; }
  void on_run() override { waiting_.clear(); }
  void on_show(std::string_view title, const std::function<Cells()>& image) override;
  void on_plot(const Plot& plot) override;

 private:
  void draw(const Cells& cells, const std::string& caption);

  std::ostream& out_;
  bool white_is_positive_;
  std::shared_ptr<LiveView> windows_;
  // So that a loop does not flood the terminal, only the last image of each title is drawn, and once a second.
  std::map<std::string, Cells> waiting_;
  std::chrono::steady_clock::time_point due_;
};

}  // namespace cnum
