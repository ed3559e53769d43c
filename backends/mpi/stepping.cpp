#include "backends/mpi/stepping.h"

#include <cmath>
#include <list>

#include "backends/base/error.h"
#include "backends/cpu/evolve.h"
#include "backends/cpu/shortcuts/uncoupled.h"
#include "backends/ir/minivm_builder.h"
#include "backends/mpi/split_array.h"

namespace cnum::mpi {
namespace {

// Genes and dynamics, as far as their splitting goes.
struct Network {
  Stepping stepping;
  Margin reach;        // Of one evaluation of the rates.
  Margin drive_reach;  // Of what is computed once.
  std::size_t layers = 1;
  bool has_output = false;
  std::vector<Field> fields;
  // From one piece's windows of the fields.
  std::function<std::unique_ptr<cpu::PartRun>(const Stepping&, const std::vector<Field>&)> start;

  Depth depth_of_a_step() const {
    const Index stages = stepping.method == Method::rk4 ? 4 : stepping.method == Method::heun ? 2 : 1;
    return {stages * Depth::of(reach).rows, stages * Depth::of(reach).cols};
  }
};

// A round costs about three steps more than its own, and k steps need two strips of 3 k cells along each cut axis: the
// sum is least at this k. The CPU takes no more than 32 steps in a pass anyway.
std::int64_t steps_a_round(const Partition& cut, Depth step) {
  const auto along = [](Index size, int parts, Index reach) -> Index {
    if (parts == 1 || reach == 0) return std::numeric_limits<std::int32_t>::max();
    return std::clamp<Index>(std::lround(std::sqrt(size / parts / (2 * reach))), 1, 32);
  };
  return std::min(along(cut.height, cut.rows, step.rows), along(cut.width, cut.cols, step.cols));
}

class SplitRun final : public Run {
 public:
  SplitRun(Ranks& ranks, const Network& network)
      : ranks_(ranks),
        shape_(network.stepping.shape),
        precision_(network.stepping.precision),
        layers_(network.layers),
        has_output_(network.has_output),
        is_coupled_(network.reach != Margin()),
        round_(steps_a_round(ranks.partition(shape_), network.depth_of_a_step())),
        depth_{Depth::of(network.drive_reach).rows + round_ * network.depth_of_a_step().rows,
               Depth::of(network.drive_reach).cols + round_ * network.depth_of_a_step().cols},
        pieces_(pieces_of(ranks.partition(shape_), ranks.rank(), network.stepping.boundary.kind, depth_)),
        exchange_(Exchange::for_halos(ranks, shape_, network.stepping.boundary.kind, depth_)) {
    std::vector<std::vector<Field>> fields(pieces_.size());
    for (const Field& field : network.fields) {
      const auto* array = std::get_if<ArrayPtr>(&field);
      const Windows windows = array != nullptr ? windows_of(*array) : Windows();
      for (std::size_t i = 0; i < pieces_.size(); ++i)
        fields[i].push_back(array != nullptr ? Field(ArrayPtr(windows[i])) : field);
    }
    const Windows masks = windows_of(network.stepping.mask);
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      Stepping stepping = network.stepping;
      stepping.shape = shape_in(pieces_[i].window, shape_);
      stepping.mask = masks[i];
      runs_.push_back(network.start(stepping, fields[i]));
      if (pieces_[i].owned != pieces_[i].window) runs_.back()->settle_within(pieces_[i].inside(pieces_[i].owned));
    }
  }

  void advance(std::int64_t steps) override {
    if (!is_coupled_) return on_each_run([&](cpu::PartRun& run) { run.advance(steps); });
    do {
      take_round(std::min(steps, round_));
      steps -= round_;
    } while (steps > 0);
    if (ranks_.any(!part_is_finite())) throw Diverged();
  }

  bool settled(double tolerance) override {
    finish_refreshing(start_refreshing());
    return !ranks_.any(!std::ranges::all_of(runs_, [&](const auto& run) { return run->settled(tolerance); }));
  }

  Probe probe(Index row, Index col) override {
    finish_refreshing(start_refreshing());
    std::array<double, 2> seen{};
    const Rect cell{row, row + 1, col, col + 1};
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (cell.within(pieces_[i].owned).empty()) continue;
      const Probe own = runs_[i]->probe(pieces_[i].inside(cell).top, pieces_[i].inside(cell).left);
      seen = {own.state, own.output};
    }
    ranks_.all_reduce(seen);
    return {seen[0], seen[1]};
  }

  Result finish(std::int64_t steps, bool with_state) override {
    if (is_coupled_) {
      advance(std::exchange(steps, 0));
      finish_refreshing(start_refreshing());  // An output function may read neighbours.
    }
    std::vector<Result> results;
    on_each_run([&](cpu::PartRun& run) { results.push_back(run.finish(steps, with_state)); });
    const auto joined = [&](const auto& array_in) -> ArrayPtr {
      Windows arrays;
      for (const Result& result : results) arrays.push_back(std::const_pointer_cast<Array>(array_in(result)));
      update_halos(pieces_, arrays);
      return std::make_shared<SplitArray>(ranks_, shape_, precision_, arrays.empty() ? nullptr : arrays.front());
    };
    Result whole;
    if (has_output_) whole.output = joined([](const Result& result) { return result.output; });
    for (std::size_t layer = 0; layer < layers_ && (with_state || !has_output_); ++layer) {
      whole.layers.push_back(joined([&](const Result& result) { return result.layers[layer]; }));
    }
    return whole;
  }

 private:
  // One for each piece; null if the array is.
  Windows windows_of(const ArrayPtr& array) const {
    Windows windows =
        array && !depth_.is_none() ? SplitArray::of(*array).fetch(exchange_).windows() : Windows(pieces_.size());
    if (array && !windows.empty()) windows.front() = SplitArray::of(*array).part();
    return windows;
  }

  Windows states_of(std::size_t layer) const {
    Windows states;
    for (const auto& run : runs_) states.push_back(run->layers()[layer]);
    return states;
  }

  // Throws Diverged on every rank, if `work` does on any.
  template <class Work>
  void on_each_run(const Work& work) {
    bool diverged = false;
    try {
      for (const auto& run : runs_) work(*run);
    } catch (const Diverged&) {
      diverged = true;
    }
    if (ranks_.any(diverged)) throw Diverged();
  }

  std::list<Fetch> start_refreshing() {
    std::list<Fetch> fetches;
    for (std::size_t layer = 0; layer < layers_ && strips_are_stale_; ++layer) {
      fetches.emplace_back(ranks_, exchange_, runs_.empty() ? nullptr : runs_.front()->layers()[layer].get(), shape_,
                           precision_);
    }
    strips_are_stale_ = false;
    return fetches;
  }

  void finish_refreshing(std::list<Fetch> fetches) {
    for (std::size_t layer = 0; Fetch & fetch : fetches) fetch.fill(states_of(layer++));
  }

  void take_round(std::int64_t steps) {
    std::list<Fetch> fetches = start_refreshing();
    if (!runs_.empty()) runs_.front()->step(steps);
    finish_refreshing(std::move(fetches));
    for (std::size_t strip = 1; strip < runs_.size(); ++strip) runs_[strip]->step(steps);
    for (std::size_t layer = 0; layer < layers_; ++layer) update_halos(pieces_, states_of(layer));
    strips_are_stale_ = steps > 0;
  }

  bool part_is_finite() const {
    if (runs_.empty()) return true;
    minivm::Builder builder;
    const minivm::Program size = builder.extract(builder.apply(minivm::Opcode::abs, builder.input(0)));
    return std::ranges::all_of(runs_.front()->layers(), [&](const ArrayPtr& layer) {
      return std::isfinite(ranks_.local().reduce({layer->shape(), precision_, size, {layer}}, Reduction::max));
    });
  }

  Ranks& ranks_;
  Shape shape_;
  Precision precision_;
  std::size_t layers_;
  bool has_output_;
  bool is_coupled_;  // If not, the pieces never need each other.
  std::int64_t round_;
  Depth depth_;
  std::vector<Piece> pieces_;
  Exchange exchange_;
  std::vector<std::unique_ptr<cpu::PartRun>> runs_;  // One a piece.
  bool strips_are_stale_ = false;
};

}  // namespace

std::unique_ptr<Run> evolve(Ranks& ranks, cpu::Context& machine, const Gene& gene) {
  const auto start = [&](const Stepping& stepping, const std::vector<Field>& fields) -> std::unique_ptr<cpu::PartRun> {
    const Gene piece{stepping, gene.z, gene.feedback, gene.control, gene.output, fields[0], fields[1], fields[2]};
    if (cpu::is_uncoupled(piece))
      return cpu::evolve_uncoupled(machine.workers(), cpu::choose_uncoupled_kernels(), piece);
    return cpu::evolve(machine, cpu::Network(machine, piece));
  };
  const Margin reach = reach_of(gene.feedback) + (gene.output ? reach_of(*gene.output) : Margin());
  return std::make_unique<SplitRun>(
      ranks,
      Network{gene.stepping, reach, reach_of(gene.control), 1, true, {gene.input, gene.start, gene.bias}, start});
}

std::unique_ptr<Run> evolve(Ranks& ranks, cpu::Context& machine, const Dynamics& dynamics) {
  const auto start = [&](const Stepping& stepping, const std::vector<Field>& fields) {
    Dynamics piece{stepping, dynamics.rates};
    for (const Field& field : fields) piece.inputs.push_back(std::get<ArrayPtr>(field));
    return cpu::evolve(machine, cpu::Network(piece));
  };
  return std::make_unique<SplitRun>(ranks, Network{dynamics.stepping,
                                                   reach_of(dynamics.rates),
                                                   {},
                                                   dynamics.rates.results.size(),
                                                   false,
                                                   {dynamics.inputs.begin(), dynamics.inputs.end()},
                                                   start});
}

}  // namespace cnum::mpi
