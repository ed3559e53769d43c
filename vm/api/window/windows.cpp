#include "vm/api/window/windows.h"

#include <xcb/xcb.h>

#include <cstdlib>
#include <opencv2/highgui.hpp>
#include <opencv2/imgproc.hpp>
#include <string_view>
#include <utility>

namespace cnum {
namespace {

constexpr int kGap = 8;
constexpr int kLineHeight = 20;
constexpr int kPanelsInARow = 3;

bool display_answers() {
  const char* platform = std::getenv("QT_QPA_PLATFORM");
  if (platform != nullptr && std::string_view(platform) == "offscreen") return true;
  xcb_connection_t* connection = xcb_connect(nullptr, nullptr);
  const bool answers = xcb_connection_has_error(connection) == 0;
  xcb_disconnect(connection);
  // The one that was tried; Wayland desktops offer it too.
  if (answers) setenv("QT_QPA_PLATFORM", "xcb", 1);
  return answers;
}

void write(cv::Mat& page, const std::string& text, cv::Point top_left) {
  cv::putText(page, text, top_left + cv::Point(0, 14), cv::FONT_HERSHEY_SIMPLEX, 0.45, cv::Scalar::all(235), 1,
              cv::LINE_AA);
}

void show(const std::string& window, const std::vector<Panel>& panels, const std::vector<std::string>& lines) {
  const int count = static_cast<int>(panels.size());
  const int zoom = std::max(1, (count == 1 ? 640 : 380) / std::max(panels[0].height, panels[0].width));
  const cv::Size size(zoom * panels[0].width, zoom * panels[0].height);
  const int title_height = count == 1 ? 0 : kLineHeight;
  const cv::Size cell(std::max(size.width, count == 1 ? 0 : 260) + kGap, size.height + title_height + kGap);
  const int rows = (count + kPanelsInARow - 1) / kPanelsInARow;
  cv::Mat page(kGap + rows * cell.height + static_cast<int>(lines.size()) * kLineHeight,
               kGap + std::min(count, kPanelsInARow) * cell.width, CV_8UC3, cv::Scalar(72, 56, 44));
  for (int i = 0; i < count; ++i) {
    const cv::Point corner(kGap + i % kPanelsInARow * cell.width, kGap + i / kPanelsInARow * cell.height);
    write(page, panels[i].title, corner);
    cv::Mat place = page({corner + cv::Point(0, title_height), size});
    cv::resize(cv::Mat(panels[i].pixels).reshape(3, panels[i].height), place, size, 0, 0, cv::INTER_NEAREST);
  }
  for (int top = rows * cell.height + kGap / 2; const std::string& line : lines)
    write(page, line, {kGap, std::exchange(top, top + kLineHeight)});
  cv::namedWindow(window, static_cast<int>(cv::WINDOW_AUTOSIZE) | cv::WINDOW_GUI_NORMAL);
  cv::imshow(window, page);
}

bool is_open(const std::string& window) { return cv::getWindowProperty(window, cv::WND_PROP_VISIBLE) > 0; }
void destroy(const std::string& window) { cv::destroyWindow(window); }
int wait_for_key(int milliseconds) { return cv::waitKey(std::max(1, milliseconds)); }

}  // namespace

extern "C" __attribute__((visibility("default")))
const Windows cnum_windows{display_answers, show, is_open, destroy, wait_for_key};

}  // namespace cnum
