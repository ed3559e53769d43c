#include "tools/cnum/terminal_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace cnum {
namespace {

// In pixels. Some lines are left for the caption and the prompt.
std::pair<std::int64_t, std::int64_t> terminal_room() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) size = {24, 80, 0, 0};
  return {2 * std::max(size.ws_row - 4, 4), std::max(size.ws_col - 1, 8)};
}

}  // namespace

void TerminalView::on_show(std::string_view title, const std::function<Cells()>& image) {
  if (windows_->has_display()) return;
  waiting_.insert_or_assign(std::string(title), image());
  if (std::chrono::steady_clock::now() >= due_) flush();
}

void TerminalView::on_plot(const Plot& plot) {
  if (windows_->has_display()) return;
  const auto [height, width] = terminal_room();
  const auto [cells, caption] = plot.sketch(height, std::min(width, 2 * height));
  draw(cells, caption);
}

void TerminalView::flush() {
  for (const auto& [title, cells] : std::exchange(waiting_, {})) {
    draw(cells, fmt::format("{}{}{} x {}", title, title.empty() ? "" : ", ", cells.height, cells.width));
    due_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  }
}

void TerminalView::draw(const Cells& cells, const std::string& caption) {
  constexpr double kMostZoom = 4;
  const auto [most_height, most_width] = terminal_room();
  double zoom = std::min({static_cast<double>(most_height) / static_cast<double>(cells.height),
                          static_cast<double>(most_width) / static_cast<double>(cells.width), kMostZoom});
  if (zoom > 1) zoom = std::floor(zoom);
  const std::int64_t height = std::max<std::int64_t>(1, std::llround(zoom * static_cast<double>(cells.height)));
  const std::int64_t width = std::max<std::int64_t>(1, std::llround(zoom * static_cast<double>(cells.width)));
  // The mean of the cells under a pixel.
  const auto colour_at = [&](std::int64_t row, std::int64_t col) {
    const std::int64_t top = row * cells.height / height;
    const std::int64_t left = col * cells.width / width;
    const std::int64_t bottom = std::max(top + 1, (row + 1) * cells.height / height);
    const std::int64_t right = std::max(left + 1, (col + 1) * cells.width / width);
    std::array<long, 3> colour{};
    for (std::int64_t part = 0; part < 3; ++part) {
      double sum = 0;
      for (std::int64_t y = top; y < bottom; ++y) {
        for (std::int64_t x = left; x < right; ++x) {
          const double cell = cells.at(y, x, cells.channels == 3 ? part : 0);
          sum += std::isnan(cell) ? 0 : std::clamp(cell, -1.0, 1.0);
        }
      }
      colour[part] = std::lround(127.5 + (white_is_positive_ ? 127.5 : -127.5) * sum /
                                             static_cast<double>((bottom - top) * (right - left)));
    }
    return fmt::format("{}", fmt::join(colour, ";"));
  };
  std::string text;
  for (std::int64_t row = 0; row < height; row += 2) {
    for (std::int64_t col = 0; col < width; ++col)
      text += fmt::format("\x1b[38;2;{};{}m\u2580", colour_at(row, col),
                          row + 1 < height ? "48;2;" + colour_at(row + 1, col) : "49");
    text += "\x1b[0m\n";
  }
  out_ << text << caption << std::endl;
}

}  // namespace cnum
