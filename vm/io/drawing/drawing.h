// The module that draws text and plots with OpenCV. Its font has ASCII only.
#pragma once

#include <string>
#include <vector>

#include "backends/ir/taps.h"
#include "vm/io/picture_codecs.h"

namespace cnum::io {

struct Plot {
  Matrix table;  // At least two columns.
  std::string title;
  std::vector<std::string> names;  // Of all columns, or none.
  int height = 0;
  int width = 0;
  void (*check_interrupt)() = nullptr;  // The caller's own; a module cannot see it.
};

struct Drawing {
  // How much ink each pixel has, for a line of text that is `size` pixels high. It is cut off at `most`.
  Picture (*lettering)(const std::string& text, int size, const Shape& most);
  Picture (*plot)(const Plot& plot);
};

}  // namespace cnum::io
