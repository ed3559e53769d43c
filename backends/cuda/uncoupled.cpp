#include "backends/cuda/uncoupled.h"

#include <cmath>
#include <optional>
#include <utility>

#include "backends/cuda/bounds.h"
#include "backends/cuda/sweep.h"
#include "backends/cuda/tiling.h"

namespace cnum::cuda {
namespace {

// Of the share of its distance from its goal that a held cell keeps in a step. No cell is held with a step above 1.
double log_decay(const Stepping& stepping) { return std::log1p(-std::min(stepping.step, 1.0)); }

std::vector<Weight> weights_of(const Taps& taps) {
  std::vector<Weight> weights;
  for (const Tap& tap : taps) weights.push_back({tap.down, tap.right, tap.weight});
  return weights;
}

Operand operand_of(const Field& field) {
  if (const auto* number = std::get_if<double>(&field)) return {.value = *number};
  const Plane plane = plane_of(*std::get<ArrayPtr>(field));
  return {plane.origin, plane.channel_pitch};
}

void* cells_of(const ArrayPtr& array) { return array ? plane_of(*array).origin : nullptr; }

class UncoupledRun final : public Run {
 public:
  UncoupledRun(Context& context, Gene gene) : context_(context), gene_(std::move(gene)), goal_(bound_of_goal(gene_)) {}

  // Once the VM has measured it will do so again, so the last launch does that too.
  void advance(std::int64_t steps) override {
    if (steps == 0 && checked_) return;
    checked_ = false;
    take(steps, {.state = steps > 0, .finite = true, .speed = steps > 0 && measured_cells_});
    checked_ = true;
  }

  double measure(int /*index*/, double /*enough*/, const Rect& cells) override {
    if (std::exchange(measured_cells_, cells) != cells || !speed_) take(0, {.speed = true});
    return *speed_;
  }

  Probe probe(Index row, Index col) override {
    const auto* array = std::get_if<ArrayPtr>(&state());
    const double x = array != nullptr ? read_cells(**array, {.row = row, .col = col}).front()
                                      : round_to(stepping().precision, std::get<double>(state()));
    return {x, std::clamp(x, -1.0, 1.0)};
  }

  Result show(bool with_output) override {
    const auto* array = std::get_if<ArrayPtr>(&state());
    const bool is_whole = array != nullptr && (*array)->shape() == stepping().shape;
    if (with_output || !is_whole) take(0, {.state = !is_whole, .output = with_output});
    return {std::move(output_), {std::get<ArrayPtr>(state())}};
  }

  void set_state(Arrays layers) override {
    state() = std::move(layers.front());
    checked_ = false;
    speed_.reset();
  }

  std::string_view path() const override { return "uncoupled"; }

  Result finish(std::int64_t steps, bool with_state) override {
    take(steps, {.state = with_state, .output = true, .finite = true});
    Result result{.output = std::move(output_)};
    if (with_state) result.layers = {std::get<ArrayPtr>(state())};
    return result;
  }

 private:
  // What a launch is to leave behind, and to find out.
  struct Wanted {
    bool state = false;
    bool output = false;
    bool finite = false;
    bool speed = false;
  };

  const Stepping& stepping() const { return gene_.stepping; }
  Field& state() { return gene_.start; }
  std::shared_ptr<DeviceArray> fresh_array(double bound) const {
    std::shared_ptr<DeviceArray> array = context_.array(stepping().shape, stepping().precision);
    array->bound = bound;
    return array;
  }

  // Unless the output is wanted the run goes on, so its gene becomes one whose bias is the whole drive.
  void take(std::int64_t steps, const Wanted& wanted) {
    const auto* start = std::get_if<ArrayPtr>(&state());
    const double bound =
        std::max(goal_, start != nullptr ? bound_of(**start) : bound_of_number(std::get<double>(state())));
    if (auto* bias = std::get_if<double>(&gene_.bias)) *bias += std::exchange(gene_.z, 0);
    const bool keeps_drive = !wanted.output && (!gene_.control.empty() || gene_.z != 0);
    const ArrayPtr drive = keeps_drive ? fresh_array(goal_) : nullptr;
    const ArrayPtr next_state = wanted.state ? fresh_array(bound) : nullptr;
    if (wanted.output) output_ = fresh_array(1);
    const Uploaded<Weights> control(context_.memory(), weights_of(gene_.control));
    Uncoupled call{.image = image_of(stepping().shape, stepping().boundary),
                   .tiling = tiling_of(stepping().shape, {}, Uncoupled::kThreads),
                   .state = operand_of(state()),
                   .bias = operand_of(gene_.bias),
                   .mask = operand_of(stepping().mask ? Field(stepping().mask) : 1.0),
                   .control = control.table(),
                   .z = gene_.z,
                   .feedback = gene_.feedback.empty() ? 0 : gene_.feedback.front().weight,
                   .step = stepping().step,
                   .log_decay = log_decay(stepping()),
                   .steps = steps,
                   .holds = stepping().step <= 1,
                   .next_state = cells_of(next_state),
                   .output = cells_of(output_),
                   .whole_drive = cells_of(drive),
                   .status = request(wanted.finite && !std::isfinite(bound), wanted.speed)};
    if (!gene_.control.empty()) {
      call.input = plane_of(input_array());
      call.input.reach = reach_of(gene_.control);
    }
    context_.device().launch({call.tiling.count, Uncoupled::kThreads}, typed(stepping().precision, call));
    if (next_state) state() = next_state;
    if (drive) {
      gene_.bias = drive;
      gene_.z = 0;
      gene_.control.clear();
      gene_.input = 0.0;
    }
    if (steps > 0) speed_.reset();
    if (!call.status.finite && !wanted.speed) return;
    const double speed = context_.read_status(call.status);
    if (wanted.speed) speed_ = speed;
  }

  StatusRequest request(bool finite, bool speed) const {
    StatusRequest status = context_.request_status();
    status.finite = finite;
    status.speed = speed;
    if (!speed) return status;
    context_.clear_speed();
    const auto [top, bottom, left, right] = *measured_cells_;
    status.rows = {static_cast<int>(top), static_cast<int>(bottom)};
    status.cols = {static_cast<int>(left), static_cast<int>(right)};
    return status;
  }

  const Array& input_array() {
    if (const auto* number = std::get_if<double>(&gene_.input)) {
      const Map fill{{stepping().shape.height, stepping().shape.width},
                     stepping().precision,
                     {{{minivm::Node{}}, {}, {0}}, {*number}}};
      gene_.input = Sweep(context_, fill, Ending::store).map({}).front();
    }
    return *std::get<ArrayPtr>(gene_.input);
  }

  Context& context_;
  Gene gene_;  // What is left to run: its start is the present state.
  double goal_;
  ArrayPtr output_;
  bool checked_ = false;
  std::optional<Rect> measured_cells_;
  std::optional<double> speed_;  // Of the present state in those cells.
};

}  // namespace

std::unique_ptr<Run> start_uncoupled(Context& context, Gene gene) {
  return std::make_unique<UncoupledRun>(context, std::move(gene));
}

}  // namespace cnum::cuda
