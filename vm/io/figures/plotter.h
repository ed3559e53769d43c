// Figures with axes. Matplotlib draws them, in a Python process that starts at the first and serves all that follow.
#pragma once

#include <sys/types.h>

#include <optional>

#include "vm/io/descriptor.h"
#include "vm/io/drawing/drawing.h"

namespace cnum::io {

struct Figure {
  // A table, whose first column is x; or else an image, with `colours` or as red, green and blue from 0 to 1.
  bool is_image = false;
  Shape shape;
  std::vector<double> cells;
  std::vector<Rgb> colours;
  std::array<double, 2> range{};

  std::string title, xlabel, ylabel, label;
  std::vector<std::string> names;  // Of a table's columns after the first, or none.
  std::vector<double> x, y;        // Each has two ends, or none.
  std::string log;                 // The letters of those axes.
  std::string style;
};

class Plotter {
 public:
  struct Page {
    std::string format;  // svg, pdf, or rgba for four bytes a pixel.
    Index height = 0;
    Index width = 0;
    bool is_sketch = false;  // It has only what lies within the axes.
  };

  struct Drawn {
    std::string bytes;
    std::string caption;  // The axes and the legend in words.
    std::string warning;
  };

  Plotter() = default;
  Plotter(const Plotter&) = delete;
  Plotter& operator=(const Plotter&) = delete;
  ~Plotter() { stop(); }

  // It answers interrupts. The Python is CNUM_PYTHON, or else the system's.
  Drawn draw(const Figure& figure, const Page& page);

 private:
  void start();
  void stop();
  void wait_for(short event) const;
  void send(const void* bytes, std::size_t count) const;
  std::string receive(std::size_t count) const;

  std::string python_;
  pid_t process_ = 0;
  Descriptor socket_;
};

}  // namespace cnum::io
