#include "vm/io/drawing/drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <optional>

namespace cnum::io {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;

Picture picture_of(const cv::Mat& samples) {
  const auto owner = std::make_shared<cv::Mat>(samples);
  return {.shape = {samples.rows, samples.cols, samples.channels()}, .samples = {owner, owner->data}};
}

Picture lettering(const std::string& text, int size, const Shape& most) {
  const int thickness = std::clamp(size / 14, 1, 255);
  const double scale = cv::getFontScaleFromHeight(kFont, size * 3 / 4, thickness);
  // No letter is narrower than a pixel, so more would fall outside.
  const std::string visible = text.substr(0, most.width);
  const int width = cv::getTextSize(visible, kFont, scale, thickness, nullptr).width + thickness;
  cv::Mat ink = cv::Mat::zeros(static_cast<int>(std::min<Index>(size + thickness, most.height)),
                               static_cast<int>(std::clamp<Index>(width, 1, most.width)), CV_8U);
  cv::putText(ink, visible, {0, size * 3 / 4}, kFont, scale, 255, thickness, cv::LINE_AA);
  return picture_of(ink);
}

// A range of numbers between round ticks, laid on pixels.
class Scale {
 public:
  Scale(const Matrix& table, Index first_col, Index end_col) {
    for (Index at = 0; at < std::ssize(table.entries); ++at) {
      const double value = table.entries[at];
      if (at % table.width < first_col || at % table.width >= end_col || !is_drawn(value)) continue;
      low_ = std::min(low_, value);
      high_ = std::max(high_, value);
    }
    if (low_ > high_) low_ = high_ = 0;
    if (const double size = std::max(std::abs(low_), std::abs(high_)); high_ - low_ <= std::max(1e-9 * size, 1e-300)) {
      low_ -= size > 1e-300 ? size / 10 : 1;
      high_ += size > 1e-300 ? size / 10 : 1;
    }
    tick_ = std::pow(10, std::floor(std::log10((high_ - low_) / 4)));
    for (const double factor : {2.0, 2.5, 2.0}) tick_ *= (high_ - low_) / tick_ > 8 ? factor : 1;
    low_ = std::floor(low_ / tick_ + 1e-6) * tick_;
    high_ = std::ceil(high_ / tick_ - 1e-6) * tick_;
  }

  static bool is_drawn(double value) { return std::abs(value) < 1e300; }

  double share(double value) const { return (value - low_) / (high_ - low_); }

  std::vector<std::pair<double, std::string>> ticks() const {
    std::vector<std::pair<double, std::string>> all;
    for (Index i = std::llround(low_ / tick_); i <= std::llround(high_ / tick_); ++i) {
      all.emplace_back(static_cast<double>(i) * tick_, fmt::format("{:.10g}", static_cast<double>(i) * tick_));
    }
    return all;
  }

 private:
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
  double tick_ = 1;
};

class Plotter {
 public:
  explicit Plotter(const Plot& plot)
      : plot_(plot),
        x_(plot.table, 0, 1),
        y_(plot.table, 1, plot.table.width),
        page_(plot.height, plot.width, CV_8UC3, cv::Scalar::all(255)) {
    int widest = 0;
    for (const auto& [value, text] : y_.ticks()) widest = std::max(widest, width_of(text));
    const int lines_above = (plot.title.empty() ? 1 : 2) + (plot.names.empty() ? 0 : 1);
    frame_ = {cv::Point(widest + kLine, lines_above * kLine),
              cv::Point(plot.width - 2 * kLine, plot.height - (plot.names.empty() ? 2 : 3) * kLine)};
  }

  cv::Mat draw() {
    draw_axes();
    write(plot_.title, {frame_.x + frame_.width / 2, kLine}, 0.5);
    int legend = frame_.x;
    for (Index col = 1; col < plot_.table.width; ++col) {
      draw_column(col);
      if (plot_.names.empty()) continue;
      const int level = frame_.y - kLine * 2 / 3;
      cv::line(page_, {legend, level}, {legend + kLine, level}, colour_of(col), 2);
      write(plot_.names[col], {legend + kLine + 4, level}, 0);
      legend += 2 * kLine + width_of(plot_.names[col]);
    }
    if (!plot_.names.empty()) write(plot_.names[0], {frame_.x + frame_.width / 2, frame_.br().y + 2 * kLine}, 0.5);
    return page_;
  }

 private:
  static constexpr int kLine = 18;
  static constexpr double kScale = 0.42;

  // Okabe and Ito's, which the colour-blind can tell apart.
  static cv::Scalar colour_of(Index col) {
    constexpr std::array kColours{0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9, 0x000000};
    const int colour = kColours[(col - 1) % kColours.size()];
    return CV_RGB(colour >> 16, colour >> 8 & 255, colour & 255);
  }

  static int width_of(const std::string& text) { return cv::getTextSize(text, kFont, kScale, 1, nullptr).width; }

  // `before` is the share of the text that lies left of `middle`.
  void write(const std::string& text, cv::Point middle, double before) {
    cv::putText(page_, text, middle + cv::Point(cvRound(-before * width_of(text)), 4), kFont, kScale,
                cv::Scalar::all(0), 1, cv::LINE_AA);
  }

  cv::Point2d place(double x_share, double y_share) const {
    return {frame_.x + x_share * (frame_.width - 1), frame_.y + (1 - y_share) * (frame_.height - 1)};
  }

  void draw_axes() {
    const cv::Scalar grid = cv::Scalar::all(228);
    for (const auto& [value, text] : x_.ticks()) {
      cv::line(page_, place(x_.share(value), 0), place(x_.share(value), 1), grid);
      write(text, place(x_.share(value), 0) + cv::Point2d(0, kLine * 0.8), 0.5);
    }
    for (const auto& [value, text] : y_.ticks()) {
      cv::line(page_, place(0, y_.share(value)), place(1, y_.share(value)), grid);
      write(text, place(0, y_.share(value)) - cv::Point2d(6, 0), 1);
    }
    cv::rectangle(page_, frame_, cv::Scalar::all(0));
  }

  // A row that is not finite leaves a gap.
  void draw_column(Index col) {
    constexpr int kFractionBits = 4;
    constexpr Index kFewRows = 40;
    const Matrix& table = plot_.table;
    std::optional<cv::Point> last;
    for (Index row = 0; row < table.height; ++row) {
      plot_.check_interrupt();
      const double x = table.entries[row * table.width];
      const double y = table.entries[row * table.width + col];
      if (!Scale::is_drawn(x) || !Scale::is_drawn(y)) {
        last.reset();
        continue;
      }
      const cv::Point point = place(x_.share(x), y_.share(y)) * (1 << kFractionBits);
      cv::line(page_, last.value_or(point), point, colour_of(col), 2, cv::LINE_AA, kFractionBits);
      if (table.height <= kFewRows)
        cv::circle(page_, point, 3 << kFractionBits, colour_of(col), cv::FILLED, cv::LINE_AA, kFractionBits);
      last = point;
    }
  }

  const Plot& plot_;
  Scale x_;
  Scale y_;
  cv::Mat page_;
  cv::Rect frame_;
};

Picture plot(const Plot& plot) { return picture_of(Plotter(plot).draw()); }

}  // namespace

extern "C" __attribute__((visibility("default"))) const Drawing cnum_drawing{lettering, plot};

}  // namespace cnum::io
