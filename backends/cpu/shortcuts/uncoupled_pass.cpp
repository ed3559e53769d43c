#include "backends/cpu/shortcuts/uncoupled_pass.h"

#include <cmath>
#include <limits>
#include <mutex>
#include <utility>

#include "backends/cpu/flush_denormals.h"
#include "backends/cpu/largest.h"
#include "backends/cpu/transfer.h"

namespace cnum::cpu {
namespace {

constexpr Index kPassPieceCells = Index{1} << 15;
constexpr Index kLeastPieceRows = 8;

Canvas canvas_of(const Gene& gene) {
  const Stepping& stepping = gene.stepping;
  return reach_of(gene.control).widest() == 0 ? Canvas::flat(stepping.shape)
                                              : Canvas::of(stepping.shape, stepping.boundary);
}

double self_weight(const Gene& gene) { return gene.feedback.empty() ? 0 : gene.feedback.front().weight; }

// In the linear piece x' grows by 1 + h (self - 1) a step, and the gain is h times the sum of those powers. There is
// none if a step has a negative slope in any piece, for then cells may turn back.
template <class Cell>
std::optional<Cell> gain_of(const Gene& gene, std::int64_t steps) {
  const double h = gene.stepping.step;
  const double excess = self_weight(gene) - 1;
  if (steps == 0 || h > 1 || h * excess < -1) return std::nullopt;
  const auto count = static_cast<double>(steps);
  const double gain = excess == 0 ? h * count : std::expm1(count * std::log1p(h * excess)) / excess;
  // Finite, so that a cell at an unstable equilibrium stays there.
  return static_cast<Cell>(std::min<double>(gain, std::numeric_limits<Cell>::max()));
}

}  // namespace

template <class Cell>
UncoupledPass<Cell>::UncoupledPass(Workers& workers, const UncoupledKernel<Cell>& kernel, const Gene& gene)
    : workers_(workers),
      kernel_(kernel),
      gene_(gene),
      canvas_(canvas_of(gene)),
      reach_(reach_of(gene.control)),
      piece_width_(
          round_up(std::min(canvas_.width, kPassPieceCells / std::min(canvas_.height, kLeastPieceRows)), kernel.group)),
      piece_height_(std::min(canvas_.height, divide_up(kPassPieceCells, piece_width_))),
      pieces_(canvas_.channels * divide_up(canvas_.height, piece_height_) * divide_up(canvas_.width, piece_width_)),
      scratch_(1) {
  if (canvas_.transposed) reach_ = {reach_.left, reach_.right, reach_.up, reach_.down};
  control_.reserve(gene.control.size());
  for (Tap tap : gene.control) {
    if (canvas_.transposed) std::swap(tap.down, tap.right);
    control_.push_back({tap.down, tap.right, static_cast<Cell>(tap.weight)});
  }
}

template <class Cell>
auto UncoupledPass<Cell>::job_of(std::int64_t steps) const -> Job {
  const auto number_in = [](const Field& field) {
    const auto* number = std::get_if<double>(&field);
    return number != nullptr ? *number : 0;
  };
  return {.control = control_,
          .z = static_cast<Cell>(gene_.z + number_in(gene_.bias)),
          .self = static_cast<Cell>(self_weight(gene_)),
          .step = gene_.stepping.step,
          .steps = steps,
          .start_number = static_cast<Cell>(number_in(gene_.start))};
}

template <class Cell>
int UncoupledPass<Cell>::threads_for(const Job& job) {
  const double operations =
      static_cast<double>(control_.size()) + 4 * static_cast<double>(job.gain ? 1 : job.steps + 1);
  const int threads = workers_.count_for(operations * static_cast<double>(gene_.stepping.shape.cells()));
  if (std::ssize(scratch_) < threads) scratch_.resize(threads);
  return threads;
}

template <class Cell>
View<Cell> UncoupledPass<Cell>::room(Room which, int worker) {
  const Rect input = Rect{0, piece_height_, 0, piece_width_}.grown(reach_);
  const Index piece_cells = piece_height_ * piece_width_;
  const Index before_input = (kRooms - 1) * piece_cells;
  std::optional<Buffer>& buffer = scratch_[worker];
  if (!buffer) buffer.emplace((before_input + input.height() * input.width()) * sizeof(Cell), gene_.stepping.shape);
  if (which == kInput) return {buffer->cells<Cell>() + before_input, input.width()};
  return {buffer->cells<Cell>() + (which - 1) * piece_cells, piece_width_};
}

template <class Cell>
Findings UncoupledPass<Cell>::run_strip(Task task, Index channel, const Rect& area, int worker) {
  const bool whole_groups = !canvas_.transposed && area.width() % kernel_.group == 0;
  const auto in_place = [&](const HostArray& array) {
    return View<Cell>{array.channel<Cell>(channel), canvas_.width}.moved(area.top, area.left);
  };
  const auto source = [&](const Field& field, Room which, const Margin& margin = {}) {
    const Rect needed = area.grown(margin);
    const auto* array = std::get_if<ArrayPtr>(&field);
    if (array != nullptr && whole_groups && needed.within(canvas_.area()) == needed) {
      return in_place(HostArray::of(*array));
    }
    const View<Cell> copy = room(which, worker);
    gather(field, channel, canvas_, needed, copy);
    return copy.moved(margin.up, margin.left);
  };

  Job& job = task.job;
  if (!control_.empty()) job.input = source(gene_.input, kInput, reach_);
  if (std::holds_alternative<ArrayPtr>(gene_.bias)) job.bias = source(gene_.bias, kBias);
  if (std::holds_alternative<ArrayPtr>(gene_.start)) job.start = source(gene_.start, kStart);
  if (gene_.stepping.mask) job.mask = source(gene_.stepping.mask, kMask);
  if (task.output != nullptr) job.output = whole_groups ? in_place(*task.output) : room(kOutput, worker);
  if (task.state != nullptr) job.state = whole_groups ? in_place(*task.state) : room(kState, worker);
  const Findings findings = [&] {
    std::optional<FlushDenormals> flush;
    if (job.steps > 0) flush.emplace();
    return kernel_.run(job, area.height(), area.width());
  }();
  if (!whole_groups && task.output != nullptr) scatter(job.output, canvas_, area, *task.output, channel);
  if (!whole_groups && task.state != nullptr) scatter(job.state, canvas_, area, *task.state, channel);
  return findings;
}

template <class Cell>
Findings UncoupledPass<Cell>::run_piece(const Task& task, Index piece, int worker) {
  const Index across = divide_up(canvas_.width, piece_width_);
  const Index down = divide_up(canvas_.height, piece_height_);
  const Index channel = piece / across / down;
  const Rect area = Rect{0, piece_height_, 0, piece_width_}
                        .moved(piece / across % down * piece_height_, piece % across * piece_width_)
                        .within(task.area.value_or(canvas_.area()));
  if (area.empty()) return {};
  const Rect inner = area.within({0, canvas_.height, round_up(reach_.left, kernel_.group),
                                  align_down(canvas_.width - reach_.right, kernel_.group)});
  if (2 * inner.width() < area.width()) return run_strip(task, channel, area, worker);
  Findings findings;
  // The inner strip comes first, and brings the rows into the cache in order.
  for (const Rect& strip : {inner, Rect{area.top, area.bottom, area.left, inner.left},
                            Rect{area.top, area.bottom, inner.right, area.right}}) {
    if (!strip.empty()) findings.add(run_strip(task, channel, strip, worker));
  }
  return findings;
}

template <class Cell>
Findings UncoupledPass<Cell>::run(std::int64_t steps, HostArray* output, HostArray* state) {
  Task task{job_of(steps), output, state};
  if (state == nullptr) task.job.gain = gain_of<Cell>(gene_, steps);
  Findings all;
  std::mutex mutex;
  workers_.for_each(pieces_, threads_for(task.job), [&](Index piece, int worker) {
    const Findings findings = run_piece(task, piece, worker);
    const std::lock_guard lock(mutex);
    all.add(findings);
  });
  return all;
}

template <class Cell>
double UncoupledPass<Cell>::speed_after(std::int64_t steps, double enough, const Rect& cells) {
  Task task{job_of(steps)};
  task.job.enough = std::nextafter(static_cast<Cell>(enough), INFINITY);  // However that rounded.
  const int threads = threads_for(task.job);
  const auto speed_in = [&](const Rect& area) {
    task.area = area;
    return largest_of_pieces(workers_, pieces_, threads, enough, moving_piece_,
                             [&](Index piece, int worker) { return run_piece(task, piece, worker).speed; });
  };
  if (cells == Rect::of(gene_.stepping.shape)) return speed_in(canvas_.area());
  if (reach_.widest() > 0) return speed_in(canvas_.turned(cells));
  double speed = 0;  // On a flat canvas, each row of `cells` is a stretch of its own.
  for (Index row = cells.top; row < cells.bottom; ++row) {
    speed = std::max(speed, speed_in(Rect{0, 1, cells.left, cells.right}.moved(0, row * gene_.stepping.shape.width)));
  }
  return speed;
}

template <class Cell>
Run::Probe UncoupledPass<Cell>::probe_after(std::int64_t steps, Index row, Index col) {
  Task task{job_of(steps)};
  task.job.state = room(kState, 0);
  task.job.output = room(kOutput, 0);
  run_strip(task, 0, canvas_.cell(row, col, gene_.stepping.shape.width), 0);
  return {*task.job.state.origin, *task.job.output.origin};
}

template class UncoupledPass<float>;
template class UncoupledPass<double>;

}  // namespace cnum::cpu
