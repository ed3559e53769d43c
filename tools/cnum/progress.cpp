#include "tools/cnum/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "tools/stretch.h"

namespace cnum {
namespace {

double clock_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string time_text(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

class ErasingStream final : private std::streambuf, public std::ostream {
 public:
  ErasingStream(Progress& progress, std::ostream& stream) : std::ostream(this), progress_(progress), stream_(stream) {}

 private:
  std::streamsize xsputn(const char* text, std::streamsize count) override {
    progress_.erase();
    return stream_.write(text, count) ? count : 0;
  }
  int overflow(int letter) override {
    progress_.erase();
    return letter == EOF || stream_.put(static_cast<char>(letter)) ? 0 : EOF;
  }
  int sync() override { return stream_.flush() ? 0 : -1; }

  Progress& progress_;
  std::ostream& stream_;
};

}  // namespace

std::ostream& Progress::erasing_before(std::ostream& stream) {
  return *streams_.emplace_back(std::make_unique<ErasingStream>(*this, stream));
}

void Progress::erase() {
  if (std::exchange(is_shown_, false)) errors_ << "\r\x1b[K" << std::flush;
}

void Progress::on_run() {
  run_began_ = clock_seconds();
  next_at_ = run_began_ + 1;
  fit_.clear();
}

void Progress::on_statement(std::string_view name, std::string_view /*file*/, int line) {
  statement_ = name;
  line_ = line;
  step_.reset();
  remark_.clear();
}

std::int64_t Progress::on_step(const Step& step) {
  stepped_at_ = clock_seconds();
  if (step.taken == 0) network_began_ = stepped_at_;
  step_ = step;
  step_->image = nullptr;
  return steps_between_looks(step);
}

void Progress::on_round(std::int64_t done, std::int64_t rounds, double loss) {
  const double now = clock_seconds();
  fit_ = done < rounds ? fmt::format("fit, round {} of {}, loss {:.4g}", done, rounds, loss) : "";
  if (done == 1) first_round_ended_ = now;
  if (done <= 1 || done >= rounds) return;
  const double seconds_a_round = (now - first_round_ended_) / static_cast<double>(done - 1);
  fit_ += fmt::format(", {} left", time_text(seconds_a_round * static_cast<double>(rounds - done)));
}

std::string Progress::network_text() const {
  std::string text = fmt::format(", t = {:.6g}", step_->time());
  text += step_->settles ? " until it settles" : fmt::format(" of {:.6g}", step_->end_time);
  if (step_->taken == 0) return text;
  const double seconds_a_step = (stepped_at_ - network_began_) / static_cast<double>(step_->taken);
  const double rate = static_cast<double>(step_->cells) / seconds_a_step;
  text += rate >= 1e9 ? fmt::format(", {:.1f} G cells/s", rate / 1e9) : fmt::format(", {:.1f} M cells/s", rate / 1e6);
  const double left = seconds_a_step * static_cast<double>(step_->most) - (clock_seconds() - network_began_);
  return step_->settles ? text : fmt::format("{}, {} left", text, time_text(std::max(left, 0.0)));
}

void Progress::on_pulse() {
  const double now = clock_seconds();
  if (now < next_at_ || is_hushed_) return;
  const std::string work = fmt::format("line {}: {}{}", line_, statement_, step_ ? network_text() : remark_);
  const std::string text = fmt::format("[{}] {}", time_text(now - run_began_), fit_.empty() ? work : fit_);
  next_at_ = now + (is_terminal_ ? 0.2 : std::min(now - run_began_, 60.0));
  if (!is_terminal_) {
    errors_ << text << std::endl;
    return;
  }
  winsize size{};
  const std::size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  errors_ << fmt::format("\r{:.{}}\x1b[K", text, columns - 1) << std::flush;
  is_shown_ = true;
}

}  // namespace cnum
