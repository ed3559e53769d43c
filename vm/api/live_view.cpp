#include <cnum/cnum.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <set>

#include "backends/base/interrupts.h"
#include "backends/base/module.h"
#include "vm/api/window/windows.h"

namespace cnum {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A large image gives every so many cells. One that `widens` has its largest value for +1, if that is more.
Panel panel_of(const Cells& cells, const std::string& title, std::int64_t most_side, bool white_is_positive,
               bool widens = false) {
  const std::int64_t stride = (std::max(cells.height, cells.width) + most_side - 1) / most_side;
  Panel panel{title, static_cast<int>((cells.height + stride - 1) / stride),
              static_cast<int>((cells.width + stride - 1) / stride)};
  std::vector<double> values;
  double largest = 1;
  for (std::int64_t row = 0; row < cells.height; row += stride) {
    for (std::int64_t col = 0; col < cells.width; col += stride) {
      for (const int colour : {2, 1, 0}) {
        const double value = cells.at(row, col, cells.channels == 3 ? colour : 0);
        values.push_back(std::isnan(value) ? 0 : value);
        if (widens && std::isfinite(value)) largest = std::max(largest, std::abs(value));
      }
    }
  }
  if (largest > 1) panel.title += fmt::format(", within {:.3g}", largest);
  const double scale = (white_is_positive ? 127.5 : -127.5) / largest;
  for (const double value : values)
    panel.pixels.push_back(static_cast<std::uint8_t>(std::clamp(128 + scale * value, 0.0, 255.0)));
  return panel;
}

class WindowedView final : public LiveView {
 public:
  WindowedView(bool white_is_positive, bool paced) : white_is_positive_(white_is_positive), is_paced_(paced) {}

  bool has_display() override {
    if (!has_display_) {
      has_display_ = false;
      // Loading the module takes a third of a second, so it is spared where there is surely no display.
      if (std::getenv("DISPLAY") != nullptr || std::getenv("QT_QPA_PLATFORM") != nullptr) {
        try {
          windows_ = static_cast<const Windows*>(symbol_in_module("cnum_windows", "cnum_windows"));
          has_display_ = windows_->display_answers();
        } catch (const Error& error) {  // An installation without Qt has no windows.
          why_no_display_ = error.what();
        }
      }
    }
    return *has_display_;
  }

  std::string why_no_display() const override { return why_no_display_; }

  bool serve(int milliseconds) override {
    if (!open_.empty()) take_key(milliseconds);
    return !open_.empty();
  }

  void on_run() override {
    run_began_ = seconds_now();
    is_dismissed_ = is_paused_ = false;
  }

  void on_statement(std::string_view name, std::string_view /*file*/, int line) override { statement_ = {name, line}; }
  bool wants_images() const override { return is_paced_ || is_drawing_; }

  void on_pulse() override {
    if (seconds_now() > drawn_at_ + 4 * kFrameSeconds) {
      serve(0);
      drawn_at_ = seconds_now() - 2 * kFrameSeconds;
    }
  }

  void on_show(std::string_view title, const std::function<Cells()>& image) override {
    if (is_dismissed_ || !has_display()) return;
    show(fmt::format("cnum: {}", title.empty() ? "SHOW" : title), {panel_of(image(), "", 1000, white_is_positive_)},
         {});
    take_key(is_paced_ ? kFrameMilliseconds : 0);
    wait_while_paused();
  }

  std::int64_t on_step(const Step& step) override {
    const double now = seconds_now();
    if (step.taken == 0) begin_network(now);
    const std::int64_t steps = step.taken - std::exchange(last_taken_, step.taken);
    undrawn_steps_ += steps;
    if (is_dismissed_ || has_display_ == false) return kAtTheEnd;
    // Drawing takes at most a quarter of the time of a run that it should not slow.
    const double apart = std::max(kFrameSeconds, 3 * drawing_seconds_);
    const bool is_due =
        is_paced_ ? undrawn_steps_ >= pace() || (step.is_last && pace() < kFastPace) : is_drawing_ && step.is_last;
    const bool is_late =
        now > drawn_at_ + apart && (is_drawing_ || (!step.is_last && now > network_began_ + kSecondsUnseen));
    if ((is_due || is_late || is_paused_) && has_display()) draw(step);
    const double seconds_a_step =
        steps > 0 ? (now - std::exchange(left_at_, seconds_now())) / static_cast<double>(steps) : 0;
    if (is_paused_) return 1;
    if (!is_drawing_ && !is_paced_) return std::max<std::int64_t>(kLeastUnseenSteps, kUpdatesUnseen / step.cells);
    const auto fitting = static_cast<std::int64_t>(std::min(apart / seconds_a_step, 1e9)) + 1;
    return is_paced_ ? std::min(fitting, pace() - undrawn_steps_) : fitting;
  }

 private:
  static constexpr int kFrameMilliseconds = 30;
  static constexpr double kFrameSeconds = kFrameMilliseconds / 1e3;
  static constexpr double kSecondsUnseen = 0.3;
  // A run is taken in stretches of about so much work, which are long enough for a back end's tricks.
  static constexpr std::int64_t kUpdatesUnseen = 1'000'000'000;
  static constexpr std::int64_t kLeastUnseenSteps = 32;
  static constexpr std::int64_t kFastPace = 1024;  // From here on, the end of each network is not worth a frame.
  static inline const std::string kNetworkWindow = "cnum";

  // Steps a frame.
  std::int64_t pace() const {
    return chosen_pace_ > 0 ? chosen_pace_
                            : std::int64_t{1} << static_cast<int>(std::min(40.0, seconds_now() - run_began_));
  }

  void begin_network(double now) {
    network_began_ = left_at_ = now;
    last_taken_ = 0;
    is_drawing_ = false;
    constant_panels_.clear();
    if (is_paced_ && pace() == 1) undrawn_steps_ = 1;  // So that the start is seen.
  }

  void draw(const Step& step) {
    using Part = Step::Part;
    const double began = seconds_now();
    const auto add = [&](std::vector<Panel>& panels, Part part, const std::string& title, bool widens) {
      if (const std::optional<Cells> cells = step.image(part))
        panels.push_back(panel_of(*cells, title, 400, white_is_positive_, widens));
    };
    if (!std::exchange(is_drawing_, true)) {
      add(constant_panels_, Part::input, "input U", false);
      add(constant_panels_, Part::start, "initial state X0", true);
      add(constant_panels_, Part::feed_forward, "feed-forward B*u+z", true);
    }
    panels_ = constant_panels_;
    add(panels_, Part::state, "state x", true);
    add(panels_, Part::output, "output y", false);
    status_ = fmt::format("line {}: {}    t = {:.6g}, step {}{}", statement_.second, statement_.first, step.time(),
                          step.taken, step.is_last ? ", the last" : "");
    const bool was_open = open_.contains(kNetworkWindow);
    show_network();
    if (!was_open) run_began_ = seconds_now();  // Opening it takes a while.
    drawing_seconds_ = was_open ? seconds_now() - began : 0;
    take_key(is_paced_ ? kFrameMilliseconds : 0);
    wait_while_paused();
    undrawn_steps_ = 0;
    drawn_at_ = seconds_now();
  }

  void show_network() {
    show(kNetworkWindow, panels_,
         {status_ + (is_paused_ ? "    PAUSED" : ""), "space: pause    s: one step    + -: pace    q: close"});
  }

  void show(const std::string& window, const std::vector<Panel>& panels, const std::vector<std::string>& lines) {
    windows_->show(window, panels, lines);
    open_.insert(window);
  }

  void wait_while_paused() {
    const double began = seconds_now();
    while (is_paused_ && take_key(kFrameMilliseconds) != 's') check_interrupt();
    run_began_ += seconds_now() - began;
  }

  int take_key(int milliseconds) {
    constexpr int kEscape = 27;
    const int key = windows_->wait_for_key(milliseconds);
    if (key == ' ' || (key == 's' && !is_paused_)) {
      is_paused_ = !is_paused_;
      if (open_.contains(kNetworkWindow)) show_network();
    } else if (key == '+' || key == '=' || key == '-') {
      chosen_pace_ = std::clamp<std::int64_t>(key == '-' ? pace() / 2 : pace() * 2, 1, std::int64_t{1} << 40);
      is_paced_ = true;
    }
    if (key == 'q' || key == kEscape || !std::ranges::all_of(open_, windows_->is_open)) {
      std::ranges::for_each(std::exchange(open_, {}), windows_->close);
      windows_->wait_for_key(0);
      is_dismissed_ = true;
      is_paused_ = is_drawing_ = false;
    }
    return key;
  }

  bool white_is_positive_;
  bool is_paced_;
  std::optional<bool> has_display_;
  std::string why_no_display_ = "no display answers";
  const Windows* windows_ = nullptr;
  std::set<std::string> open_;
  bool is_dismissed_ = false;  // For the rest of this run.
  bool is_paused_ = false;
  bool is_drawing_ = false;  // The network under way.
  std::int64_t chosen_pace_ = 0;

  std::pair<std::string_view, int> statement_;
  std::vector<Panel> constant_panels_;
  std::vector<Panel> panels_;
  std::string status_;

  std::int64_t last_taken_ = 0;
  std::int64_t undrawn_steps_ = 0;
  double run_began_ = 0;
  double network_began_ = 0;
  double drawn_at_ = 0;
  double left_at_ = 0;  // When on_step() last returned.
  double drawing_seconds_ = 0;
};

}  // namespace

std::shared_ptr<LiveView> LiveView::make(const Options& options, bool paced) {
  return std::make_shared<WindowedView>(options.white_is_positive, paced);
}

}  // namespace cnum
