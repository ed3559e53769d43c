// What a run tells Python while it goes on, without the GIL.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <ostream>

#include "cnum/cnum.h"

namespace cnum::python {

namespace py = pybind11;

// Hands on whole lines. What `take` raises ends the run.
class PythonStream final : private std::streambuf, public std::ostream {
 public:
  explicit PythonStream(void (*take)(const py::str&)) : std::ostream(this), take_(take) { exceptions(badbit); }

 private:
  std::streamsize xsputn(const char* text, std::streamsize count) override;
  int overflow(int letter) override;
  int sync() override;

  void (*take_)(const py::str&);
  std::string line_;
};

class Listening final : public Watcher {
 public:
  // Of the run under way; either may be null. cnum/_native.pyi says how they are called.
  struct Listeners {
    py::handle on_step;
    py::handle display;
  };

  bool wants_images() const override { return static_cast<bool>(listeners.on_step); }
  void on_run() override;
  void on_statement(std::string_view name, std::string_view file, int line) override;
  std::int64_t on_step(const Step& step) override;
  void on_remark(std::string_view text) override { remark_ = text; }
  void on_round(std::int64_t done, std::int64_t rounds, double loss) override;
  void on_show(std::string_view title, const std::function<Cells()>& image) override;
  void on_plot(const Plot& plot) override;
  void on_film(const std::string& file) override;
  // Python runs its signal handlers only when asked to.
  void on_pulse() override;

  Listeners listeners;
  std::optional<py::error_already_set> raised;  // By one of those.

 private:
  static constexpr std::chrono::milliseconds kApart{100};  // Taking the GIL from a busy thread takes 5 ms.

  std::chrono::steady_clock::time_point due_;
  std::int64_t last_step_ = -1;
  std::pair<std::string_view, int> statement_;
  std::string remark_;
  std::optional<double> share_;  // Of the statement's work that is done.
  std::optional<std::pair<std::string, double>> fit_;
};

}  // namespace cnum::python
