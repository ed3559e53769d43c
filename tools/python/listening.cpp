#include "tools/python/listening.h"

#include <fmt/format.h>
#include <pybind11/stl.h>

#include "tools/python/arrays.h"
#include "tools/stretch.h"

namespace cnum::python {

std::streamsize PythonStream::xsputn(const char* text, std::streamsize count) {
  line_.append(text, count);
  if (line_.ends_with('\n')) sync();
  return count;
}

int PythonStream::overflow(int letter) {
  const auto character = static_cast<char>(letter);
  return letter == EOF ? 0 : static_cast<int>(xsputn(&character, 1));
}

int PythonStream::sync() {
  if (line_.empty()) return 0;
  const py::gil_scoped_acquire gil;
  take_(text_of(std::exchange(line_, {})));
  return 0;
}

void Listening::on_run() {
  due_ = std::chrono::steady_clock::now() + kApart;
  last_step_ = -1;
  fit_.reset();
}

void Listening::on_statement(std::string_view name, std::string_view /*file*/, int line) {
  statement_ = {name, line};
  remark_.clear();
  share_.reset();
}

std::int64_t Listening::on_step(const Step& step) {
  if (listeners.display) {
    remark_ = fmt::format("t = {:.6g}", step.time());
    if (!step.settles && step.end_time > 0) share_ = step.time() / step.end_time;
  }
  if (!listeners.on_step) return listeners.display ? steps_between_looks(step) : kAtTheEnd;
  // A run that settles is seen once before that is known, and once after.
  if (step.taken == std::exchange(last_step_, step.is_last ? -1 : step.taken) && step.is_last) return 1;
  const py::gil_scoped_acquire gil;
  const py::cpp_function image(
      [&](bool of_state) { return image_of(step.image(of_state ? Step::Part::state : Step::Part::output).value()); });
  listeners.on_step(step.time(), step.taken, step.dt, image);
  return 1;
}

void Listening::on_round(std::int64_t done, std::int64_t rounds, double loss) {
  fit_.reset();
  if (done < rounds && listeners.display)
    fit_.emplace(fmt::format("fit, round {} of {}, loss {:.4g}", done, rounds, loss),
                 static_cast<double>(done) / static_cast<double>(rounds));
}

void Listening::on_show(std::string_view title, const std::function<Cells()>& image) {
  if (!listeners.display) return;
  Cells cells = image();
  const py::gil_scoped_acquire gil;
  listeners.display.attr("show")(text_of(std::string(title)), statement_.second, image_of(std::move(cells)));
}

void Listening::on_plot(const Plot& plot) { on_show(plot.file, plot.picture); }

void Listening::on_film(const std::string& file) {
  if (!listeners.display) return;
  const py::gil_scoped_acquire gil;
  listeners.display.attr("film")(py::bytes(file));
}

void Listening::on_pulse() {
  if (std::chrono::steady_clock::now() < due_) return;
  const py::gil_scoped_acquire gil;
  due_ = std::chrono::steady_clock::now() + kApart;
  if (PyErr_CheckSignals() != 0) {
    raised.emplace();
    throw Interrupted();
  }
  if (!listeners.display) return;
  const std::string work =
      fmt::format("line {}: {}{}{}", statement_.second, statement_.first, remark_.empty() ? "" : ", ", remark_);
  listeners.display.attr("progress")(text_of(fit_ ? fit_->first : work), fit_ ? fit_->second : share_);
}

}  // namespace cnum::python
