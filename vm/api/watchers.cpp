#include "vm/api/watchers.h"

#include <algorithm>

#include "vm/api/cells.h"

namespace cnum {

void Watchers::on_run() {
  for (const Member& member : all_) member.watcher->on_run();
}

void Watchers::on_pulse() {
  if (all_.empty() || std::chrono::steady_clock::now() < next_pulse_) return;
  for (const Member& member : all_) member.watcher->on_pulse();
  next_pulse_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(10);
}

bool Watchers::wants_images() const {
  return std::ranges::any_of(all_, [](const Member& member) { return member.watcher->wants_images(); });
}

void Watchers::on_statement(std::string_view name, std::string_view file, int line) {
  for (const Member& member : all_) member.watcher->on_statement(name, file, line);
}

std::int64_t Watchers::on_moment(const Moment& moment) {
  const Step step{moment.steps,
                  moment.most_steps,
                  moment.step,
                  moment.shape.cells(),
                  moment.settles,
                  moment.is_last,
                  [&](Step::Part part) {
                    const ArrayPtr array = moment.image(static_cast<Moment::Part>(part));
                    return array ? std::optional(cells_of(*array)) : std::nullopt;
                  },
                  moment.time,
                  moment.end_time};
  std::int64_t next = kAtTheEnd;
  for (auto& [watcher, due] : all_) {
    if (moment.steps == 0 || moment.steps >= due || moment.is_last) {
      due = moment.steps + std::clamp<std::int64_t>(watcher->on_step(step), 1, kAtTheEnd - moment.steps);
    }
    next = std::min(next, due);
  }
  return next - moment.steps;
}

void Watchers::on_remark(std::string_view text) {
  for (const Member& member : all_) member.watcher->on_remark(text);
}

void Watchers::on_round(std::int64_t done, std::int64_t rounds, double loss) {
  for (const Member& member : all_) member.watcher->on_round(done, rounds, loss);
}

void Watchers::on_show(std::string_view title, const std::function<ArrayPtr()>& image) {
  for (const Member& member : all_) member.watcher->on_show(title, [&] { return cells_of(*image()); });
}

void Watchers::on_plot(const Plotted& plot) {
  const Plot shown{plot.file, [&] { return cells_of(*plot.picture()); },
                   [&](std::int64_t height, std::int64_t width) {
                     const auto [picture, caption] = plot.sketch(height, width);
                     return std::pair(cells_of(*picture), caption);
                   }};
  for (const Member& member : all_) member.watcher->on_plot(shown);
}

void Watchers::on_film(const std::string& file) {
  for (const Member& member : all_) member.watcher->on_film(file);
}

}  // namespace cnum
