// The module that holds OpenCV's highgui, and with it Qt. Call it on the main thread alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cnum {

struct Panel {
  std::string title;
  int height = 0;
  int width = 0;
  std::vector<std::uint8_t> pixels;  // Blue, green, red.
};

struct Windows {
  // Qt aborts without a display, so nothing else may be called unless this holds.
  bool (*display_answers)();
  // Side by side, enlarged if they are small, above some lines of text.
  void (*show)(const std::string& window, const std::vector<Panel>& panels, const std::vector<std::string>& lines);
  bool (*is_open)(const std::string& window);
  void (*close)(const std::string& window);
  // Serves all windows until a key is pressed or the time is up; then -1.
  int (*wait_for_key)(int milliseconds);
};

}  // namespace cnum
