#include "backends/cpu/evolve.h"

#include <utility>

#include "backends/cpu/sweep.h"
#include "backends/cpu/tile_stepper.h"

namespace cnum::cpu {
namespace {

template <class Cell>
class TiledRun final : public NetworkRun {
 public:
  TiledRun(Context& context, Network network)
      : context_(context), network_(std::move(network)), scheme_(scheme_of(network_)) {
    if (network_.is_gene()) output_ = network_.output();
  }

  void advance(std::int64_t steps) override { take(steps, true); }
  void step(std::int64_t steps) override { take(steps, false); }
  std::span<const std::shared_ptr<HostArray>> layers() const override { return states_; }
  void settle_within(const Rect& area) override { watched_ = network_.canvas().turned(area); }

  bool settled(double tolerance) override {
    if (tolerance_ != tolerance) unsettled_ = network_.unsettled(tolerance);
    tolerance_ = tolerance;
    return !sweep(unsettled_).any_positive(watched_, unsettled_piece_);
  }

  Probe probe(Index row, Index col) override {
    const Field& x = network_.fields().front();
    const auto* array = std::get_if<ArrayPtr>(&x);
    const double state = array != nullptr ? read_cells(**array, {.row = row, .col = col}).front()
                                          : static_cast<Cell>(std::get<double>(x));
    return {state, output_ ? sweep(*output_).at(row, col) : state};
  }

  const Field& state() const override { return network_.fields().front(); }

  Result finish(std::int64_t steps, bool with_state) override {
    advance(steps);
    // All but the states is freed first, for the output to use.
    spares_.clear();
    steppers_.clear();
    network_.fields().resize(network_.layers());
    Result result;
    if (output_) {
      const Stepping& stepping = network_.stepping();
      const Canvas canvas = scheme_.prologue ? Canvas::flat(stepping.shape) : network_.canvas();
      result.output = compute(context_, canvas, *output_, network_.fields(), stepping.shape, stepping.precision);
    }
    if (with_state || !output_) result.layers.assign(states_.begin(), states_.end());
    return result;
  }

 private:
  Sweep<Cell> sweep(const Routine& routine) const { return {context_, network_.canvas(), routine, network_.fields()}; }

  int threads_for(Index steps) const {
    double operations = scheme_.planes();  // Loading and storing.
    for (const Stage& stage : scheme_.stages) {
      operations += static_cast<double>(steps) * static_cast<double>(stage.routine.operations);
    }
    return context_.workers().count_for(operations * static_cast<double>(network_.stepping().shape.cells()));
  }

  void take(std::int64_t steps, bool checks_finite) {
    // Even with no steps, the first pass checks the start and gives each layer an array of the run's shape.
    if (steps == 0 && !states_.empty()) return;
    const Canvas& canvas = network_.canvas();
    const int threads = threads_for(steps);
    const Tiling tiling = choose_tiling(canvas, scheme_, sizeof(Cell), steps, threads);
    do {
      const Index now = std::min(steps, tiling.steps);
      steps -= now;
      take_pass(tiling, now, threads, checks_finite && steps == 0);
    } while (steps > 0);
  }

  void take_pass(const Tiling& tiling, Index steps, int threads, bool checks_finite) {
    while (std::ssize(spares_) < network_.layers()) {
      spares_.push_back(std::make_shared<HostArray>(network_.stepping().shape, network_.stepping().precision));
    }
    if (std::ssize(steppers_) < threads) steppers_.resize(threads);
    const typename TileStepper<Cell>::Pass pass{tiling, steps, spares_, checks_finite};
    const Canvas& canvas = network_.canvas();
    const Index tiles = tiling.tiles_per_channel(canvas);
    context_.workers().for_each(tiles * canvas.channels, threads, [&](Index task, int worker) {
      std::unique_ptr<TileStepper<Cell>>& stepper = steppers_[worker];
      if (!stepper) stepper = std::make_unique<TileStepper<Cell>>(network_, scheme_, context_.kernels<Cell>());
      stepper->run(pass, task / tiles, tiling.tile(canvas, task % tiles));
    });
    std::swap(states_, spares_);
    std::ranges::copy(states_, network_.fields().begin());
  }

  Context& context_;
  Network network_;
  Scheme scheme_;
  std::optional<Routine> output_;  // A gene's y.

  std::vector<std::shared_ptr<HostArray>> states_;  // The network's first fields, once a pass has written them.
  std::vector<std::shared_ptr<HostArray>> spares_;  // What the next pass writes.
  std::vector<std::unique_ptr<TileStepper<Cell>>> steppers_;  // One a worker.

  std::optional<double> tolerance_;  // That of `unsettled_`.
  Routine unsettled_;
  Rect watched_ = network_.canvas().area();
  Index unsettled_piece_ = 0;  // Where a cell was last seen moving.
};

}  // namespace

std::unique_ptr<NetworkRun> evolve(Context& context, Network network) {
  return with_cell_type(network.stepping().precision, [&]<class Cell>(Cell) -> std::unique_ptr<NetworkRun> {
    return std::make_unique<TiledRun<Cell>>(context, std::move(network));
  });
}

}  // namespace cnum::cpu
