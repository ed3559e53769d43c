#include "backends/cuda/gene.h"

#include <cmath>
#include <optional>
#include <utility>

#include "backends/cuda/sweep.h"
#include "backends/cuda/tiling.h"

namespace cnum::cuda {
namespace {

enum class Kernel : std::uint8_t { uncoupled, steps, stage };

Kernel kernel_for(const Gene& gene) {
  const int radius = reach_of(gene.feedback).widest();
  if (radius == 0) return Kernel::uncoupled;
  // The tiles of `steps` have a fixed shape, and would be nearly empty on a long, thin image.
  constexpr Index kThin = 4;
  constexpr Index kLong = 1024;
  const auto [narrow, broad] = std::minmax(gene.stepping.shape.height, gene.stepping.shape.width);
  const bool thin = narrow < kThin && broad > kLong;
  const bool tuned = radius <= TileArguments::kMaxRadius && !thin;
  return tuned ? Kernel::steps : Kernel::stage;
}

Tiling stage_tiling(const Gene& gene) {
  return tiling_of(gene.stepping.shape, {}, Stage::kThreads, reach_of(gene.feedback));
}

Launch stage_launch(const Gene& gene) {
  const Tiling tiling = stage_tiling(gene);
  const Margin reach = reach_of(gene.feedback);
  const Index window =
      Index{tiling.tile_height + reach.up + reach.down} * ((1 << tiling.width_log2) + reach.left + reach.right);
  return {tiling.count, Stage::kThreads, window * cell_bytes(gene.stepping.precision)};
}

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

class GeneRun final : public Run {
 public:
  GeneRun(Context& context, Gene gene)
      : context_(context),
        gene_(std::move(gene)),
        kernel_(kernel_for(gene_)),
        feedback_(context.memory(), weights_of(gene_.feedback)) {}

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

  std::string_view path() const override {
    return kernel_ == Kernel::uncoupled ? "uncoupled" : kernel_ == Kernel::steps ? "tiles" : "windows";
  }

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
  ArrayPtr fresh_array() const { return context_.array(stepping().shape, stepping().precision); }

  void take(std::int64_t steps, const Wanted& wanted) {
    status_ = context_.request_status();
    if (steps > 0) speed_.reset();
    if (wanted.speed) context_.clear_speed();
    if (kernel_ == Kernel::uncoupled || (steps == 0 && !wanted.speed)) {
      take_alone(steps, wanted, kernel_ == Kernel::uncoupled && !wanted.output);
    } else {
      if (!has_whole_drive()) take_alone(0, {}, true);
      kernel_ == Kernel::steps ? take_in_tiles(steps, wanted) : take_in_stages(steps, wanted);
    }
    const double speed = context_.read_status(status_);
    if (wanted.speed) speed_ = speed;
  }

  // Calls launch(arguments) with room for what is wanted, and goes on from the state that it gives.
  template <class LaunchKernel>
  void with_results(const Wanted& wanted, LaunchKernel launch) {
    const ArrayPtr next_state = wanted.state ? fresh_array() : nullptr;
    if (wanted.output) output_ = fresh_array();
    StatusRequest status = status_;
    status.finite = wanted.finite;
    status.speed = wanted.speed;
    if (wanted.speed) {
      const auto [top, bottom, left, right] = *measured_cells_;
      status.rows = {static_cast<int>(top), static_cast<int>(bottom)};
      status.cols = {static_cast<int>(left), static_cast<int>(right)};
    }
    launch(GeneArguments{.image = image_of(stepping().shape, stepping().boundary),
                         .state = operand_of(state()),
                         .drive = operand_of(gene_.bias),
                         .mask = operand_of(stepping().mask ? Field(stepping().mask) : 1.0),
                         .holds = stepping().step <= 1,
                         .next_state = cells_of(next_state),
                         .output = cells_of(output_),
                         .status = status});
    if (next_state) state() = next_state;
  }

  // Whether the bias is all of the drive.
  bool has_whole_drive() const { return gene_.control.empty() && gene_.z == 0; }

  // With `keeps_drive`, the gene becomes one whose bias is the whole drive.
  void take_alone(std::int64_t steps, const Wanted& wanted, bool keeps_drive) {
    if (const auto* bias = std::get_if<double>(&gene_.bias)) gene_.bias = *bias + std::exchange(gene_.z, 0);
    const ArrayPtr drive = keeps_drive && !has_whole_drive() ? fresh_array() : nullptr;
    const Uploaded<Weights> control(context_.memory(), weights_of(gene_.control));
    Uncoupled call{.tiling = tiling_of(stepping().shape, {}, Uncoupled::kThreads),
                   .control = control.table(),
                   .z = gene_.z,
                   .whole_drive = cells_of(drive),
                   .feedback = gene_.feedback.empty() ? 0 : gene_.feedback.front().weight,
                   .step = stepping().step,
                   .log_decay = log_decay(stepping()),
                   .steps = steps};
    if (!gene_.control.empty()) {
      call.input = plane_of(input_array());
      call.input.reach = reach_of(gene_.control);
    }
    with_results(wanted, [&](const GeneArguments& arguments) {
      call.gene = arguments;
      context_.device().launch({call.tiling.count, Uncoupled::kThreads}, typed(stepping().precision, call));
    });
    if (!drive) return;
    gene_.bias = drive;
    gene_.z = 0;
    gene_.control.clear();
    gene_.input = 0.0;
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

  void take_in_tiles(std::int64_t steps, const Wanted& wanted) {
    const StepTiling plan(stepping(), reach_of(gene_.feedback).widest(), steps,
                          context_.device().description().processors);
    TileArguments call{.step = stepping().step};
    for (const Tap& tap : gene_.feedback) {
      call.feedback[TileArguments::kMaxRadius + tap.down][TileArguments::kMaxRadius + tap.right] = tap.weight;
    }
    do {
      call.steps = static_cast<int>(std::min<std::int64_t>(steps, plan.most_steps()));
      call.leap = -std::expm1(call.steps * log_decay(stepping()));
      steps -= call.steps;
      with_results(steps == 0 ? wanted : Wanted{.state = true}, [&](const GeneArguments& arguments) {
        call.gene = arguments;
        plan.launch(context_.device(), call);
      });
    } while (steps > 0);
  }

  void take_in_stages(std::int64_t steps, Wanted wanted) {
    const Launch launch = stage_launch(gene_);
    Stage call{.tiling = stage_tiling(gene_),
               .feedback = feedback_.table(),
               .reach = reach_of(gene_.feedback),
               .step = stepping().step};
    const auto launch_stage = [&](const GeneArguments& arguments) {
      call.gene = arguments;
      context_.device().launch(launch, typed(stepping().precision, call));
    };
    const bool measures = std::exchange(wanted.speed, false);
    for (; steps > 0; --steps) with_results(steps == 1 ? wanted : Wanted{.state = true}, launch_stage);
    if (measures) with_results({.speed = true}, launch_stage);
  }

  Context& context_;
  Gene gene_;  // What is left to run: its start is the present state.
  Kernel kernel_;
  Uploaded<Weights> feedback_;
  StatusRequest status_;
  ArrayPtr output_;
  bool checked_ = false;
  std::optional<Rect> measured_cells_;
  std::optional<double> speed_;  // Of the present state in those cells.
};

}  // namespace

bool has_gene_kernel(const Gene& gene) {
  // The tuned kernels weigh every neighbour, and 0 times infinity is not 0.
  const bool finite_outside = std::isfinite(round_to(gene.stepping.precision, gene.stepping.boundary.value));
  if (!finite_outside) return false;
  return kernel_for(gene) != Kernel::stage || stage_launch(gene).shared_bytes <= kMaxSharedBytes;
}

std::unique_ptr<Run> start_gene(Context& context, Gene gene) {
  return std::make_unique<GeneRun>(context, std::move(gene));
}

}  // namespace cnum::cuda
