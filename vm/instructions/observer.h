// How a run lets itself be watched.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>

#include "backends/base/array.h"

namespace cnum {

// A gene or dynamics between two steps. For dynamics, all images are of its first layer.
struct Moment {
  enum class Part : std::uint8_t { input, start, feed_forward, state, output };

  Shape shape;
  double step = 0;
  std::int64_t steps = 0;
  std::int64_t most_steps = 0;  // A guess, if the steps are chosen.
  double time = 0;
  double end_time = 0;
  bool settles = false;  // Then it may end sooner, or later.
  bool is_last = false;
  // Null for a part that this network lacks. Asking for its state or output costs a pass.
  std::function<ArrayPtr(Part)> image;
};

// Its pictures are in the run's levels.
struct Plotted {
  std::string file;
  std::function<ArrayPtr()> picture;
  // What lies within the axes alone, in so many pixels, and words for the rest.
  std::function<std::pair<ArrayPtr, std::string>(Index height, Index width)> sketch;
};

class Observer {
 public:
  static constexpr std::int64_t kAtTheEnd = std::numeric_limits<std::int64_t>::max();

  virtual ~Observer() = default;

  // If not, it never asks a Moment for its last state, which then need not be made.
  virtual bool wants_images() const = 0;
  virtual void on_statement(std::string_view name, std::string_view file, int line) = 0;
  // Before the first step, and after the last. Returns how many steps may pass before the next call.
  virtual std::int64_t on_moment(const Moment& moment) = 0;
  // How far the statement has got, in its own words.
  virtual void on_remark(std::string_view text) = 0;
  // Of a fit, after each round. The last call has `done` equal to `rounds`.
  virtual void on_round(std::int64_t /*done*/, std::int64_t /*rounds*/, double /*loss*/) {}
  virtual void on_show(std::string_view title, const std::function<ArrayPtr()>& image) = 0;
  // After PLOT has written a still.
  virtual void on_plot(const Plotted& /*plot*/) {}
  // After a GIF or a video is complete.
  virtual void on_film(const std::string& /*file*/) {}
};

}  // namespace cnum
