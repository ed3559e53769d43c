#include "vm/io/drawing/drawing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <opencv2/imgproc.hpp>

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

std::vector<Rgb> colours_in(const cv::Mat& column) {
  std::vector<Rgb> colours;
  for (const cv::Vec3b& colour : cv::Mat_<cv::Vec3b>(column)) colours.push_back({colour[0], colour[1], colour[2]});
  return colours;
}

// From blue over light grey to red, in straight lines through CIELAB. The ends are Moreland's (2009).
std::vector<Rgb> diverging_colours() {
  cv::Mat_<cv::Vec3f> stops;
  for (const cv::Vec3f& stop : {cv::Vec3f(59, 76, 192), cv::Vec3f(235, 235, 235), cv::Vec3f(180, 4, 38)})
    stops.push_back(stop / 255);
  cv::cvtColor(stops, stops, cv::COLOR_RGB2Lab);
  cv::Mat_<cv::Vec3f> line;
  for (int i = 0; i < 256; ++i) {
    const float away = std::abs(static_cast<float>(i) / 127.5F - 1);
    line.push_back(stops(1) * (1 - away) + stops(i < 128 ? 0 : 2) * away);
  }
  cv::cvtColor(line, line, cv::COLOR_Lab2RGB);
  cv::Mat bytes;
  line.convertTo(bytes, CV_8U, 255);
  return colours_in(bytes);
}

// White for the background. Hues then step by the golden angle, and three shades take turns.
std::vector<Rgb> label_colours() {
  cv::Mat_<cv::Vec3f> shades(1, 1, cv::Vec3f(0, 0, 1));
  for (int i = 0; i < 255; ++i) {
    const float hue = std::fmod(210 + 137.508F * static_cast<float>(i), 360.F);
    shades.push_back(cv::Vec3f(hue, i % 3 == 2 ? 0.55F : 0.85F, i % 3 == 1 ? 0.7F : 0.92F));
  }
  cv::cvtColor(shades, shades, cv::COLOR_HSV2RGB);
  cv::Mat bytes;
  shades.convertTo(bytes, CV_8U, 255);
  return colours_in(bytes);
}

std::vector<Rgb> colour_map(std::string_view name) {
  if (name == "coolwarm") return diverging_colours();
  if (name == "labels") return label_colours();
  const std::map<std::string_view, int> known{{"viridis", cv::COLORMAP_VIRIDIS},  {"magma", cv::COLORMAP_MAGMA},
                                              {"inferno", cv::COLORMAP_INFERNO},  {"plasma", cv::COLORMAP_PLASMA},
                                              {"cividis", cv::COLORMAP_CIVIDIS},  {"turbo", cv::COLORMAP_TURBO},
                                              {"twilight", cv::COLORMAP_TWILIGHT}};
  cv::Mat ramp;
  for (int i = 0; i < 256; ++i) ramp.push_back(cv::Vec3b::all(static_cast<std::uint8_t>(i)));
  if (known.contains(name)) cv::applyColorMap(ramp, ramp, known.at(name));
  cv::cvtColor(ramp, ramp, cv::COLOR_BGR2RGB);
  return colours_in(ramp);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) const Drawing cnum_drawing{lettering, colour_map};

}  // namespace cnum::io
