#include "backends/mpi/stepping.h"

#include <cmath>
#include <list>

#include "backends/base/error.h"
#include "backends/interface/map_run.h"
#include "backends/mpi/split_array.h"

namespace cnum::mpi {
namespace {

// How far the last of these expressions can see, if each reads the one before.
Margin reach_in_turn(const auto& expressions, Boundary::Kind boundary) {
  Margin reach;
  for (const ir::Expression& expression : expressions) reach = reach + reach_of(expression.graph, boundary);
  return reach;
}

// A round costs three steps more than its own, and what the back end loses by a stop. And k steps need two strips of
// 3 k cells along each cut axis: the sum is least at this k. The CPU takes no more than 32 steps in a pass anyway; a
// longer round must keep its strips smaller than the part.
std::int64_t steps_a_round(const Partition& cut, Depth step, double cells_lost) {
  constexpr Index kStepsInAPass = 32;
  constexpr Index kMostSteps = 256;
  const double steps_lost = cells_lost * cut.ranks() / static_cast<double>(cut.height * cut.width);
  const auto along = [&](Index size, int parts, Index reach) -> Index {
    if (parts == 1 || reach == 0) return std::numeric_limits<std::int32_t>::max();
    const Index room = size / parts / reach;
    const auto best = [&](double cost) { return std::lround(std::sqrt(cost * static_cast<double>(room) / 6)); };
    const Index usual = std::clamp<Index>(best(3), 1, kStepsInAPass);
    return steps_lost == 0 ? usual : std::max(usual, std::min<Index>({best(3 + steps_lost), room / 6, kMostSteps}));
  };
  return std::min(along(cut.height, cut.rows, step.rows), along(cut.width, cut.cols, step.cols));
}

// Of the halo that keeps a piece right through its setup and then a round, a measure or the output.
Depth depth_of(const ir::Step& step, std::int64_t round) {
  const Boundary::Kind boundary = step.boundary.kind;
  Margin look = step.output ? reach_of(step.output->graph, boundary) : Margin();
  for (const ir::Measure& measure : step.measures) look = enclosing(look, reach_of(measure.graph, boundary));
  const Depth setup = Depth::of(reach_in_turn(step.setup, boundary));
  const Depth one = Depth::of(reach_in_turn(step.stages, boundary));
  return {setup.rows + std::max(round * one.rows, Depth::of(look).rows),
          setup.cols + std::max(round * one.cols, Depth::of(look).cols)};
}

// A Step cut into this rank's pieces.
struct Rounds {
  Rounds(Ranks& all, ir::Step whole)
      : ranks(all),
        step(std::move(whole)),
        is_coupled(reach_in_turn(step.stages, step.boundary.kind) != Margin()),
        steps(steps_a_round(ranks.partition(step.shape), Depth::of(reach_in_turn(step.stages, step.boundary.kind)),
                            ranks.local().cells_lost_in_a_stop())),
        depth(depth_of(step, steps)),
        pieces(pieces_of(ranks.partition(step.shape), ranks.rank(), step.boundary.kind, depth)),
        exchange(Exchange::for_halos(ranks, step.shape, step.boundary.kind, depth)) {
    for (const Piece& piece : pieces) {
      auto own = std::make_shared<ir::Step>(step);
      own->shape = shape_in(piece.window, step.shape);
      plans.push_back(ranks.local().plan(std::move(own)));
    }
  }

  // For each piece, its window of each array, or null where that is.
  std::vector<Arrays> windows_of(const Arrays& arrays) const {
    std::vector<Arrays> all(pieces.size());
    for (const ArrayPtr& array : arrays) {
      Windows windows =
          array && !depth.is_none() ? SplitArray::of(*array).fetch(exchange).windows() : Windows(pieces.size());
      if (array && !windows.empty()) windows.front() = SplitArray::of(*array).part();
      for (std::size_t i = 0; i < pieces.size(); ++i) all[i].push_back(windows[i]);
    }
    return all;
  }

  Ranks& ranks;
  ir::Step step;
  bool is_coupled;     // If not, the pieces never need each other.
  std::int64_t steps;  // In a round.
  Depth depth;
  std::vector<Piece> pieces;
  Exchange exchange;
  std::vector<Plan> plans;  // One a piece.
};

bool diverges(const std::function<void()>& work) {
  try {
    work();
    return false;
  } catch (const Diverged&) {
    return true;
  }
}

class SplitRun final : public Run {
 public:
  SplitRun(std::shared_ptr<const Rounds> rounds, const Arrays& fields, const ir::Parameters& parameters)
      : rounds_(std::move(rounds)), ranks_(rounds_->ranks), step_(rounds_->step), pieces_(rounds_->pieces) {
    for (Arrays& windows : rounds_->windows_of(fields))
      runs_.push_back(rounds_->plans[runs_.size()](std::move(windows), parameters));
  }

  void follow(const ir::Clock& clock) override {
    for (const auto& run : runs_) run->follow(clock);
  }

  void advance(std::int64_t steps) override {
    for (; steps > rounds_->steps; steps -= rounds_->steps) {
      take_round(rounds_->steps);
      if (rounds_->is_coupled) mend();
    }
    take_round(steps);
    // A cell that is not finite counts only if it is still there in the mended part.
    const auto is_lost = [](const std::unique_ptr<Run>& run) { return diverges([&] { run->advance(0); }); };
    const bool is_suspect = std::ranges::any_of(runs_, is_lost);
    if (is_suspect || rounds_->is_coupled) mend();
    if (ranks_.any(is_suspect && is_lost(runs_.front()))) throw Diverged();
  }

  double measure(int index, double enough, const Rect& cells) override {
    finish_refreshing(start_refreshing());
    double largest = 0;
    for (std::size_t i = 0; i < pieces_.size() && largest < enough; ++i) {
      const Rect area = pieces_[i].owned.within(cells);
      if (!area.empty())
        largest = folded(Reduction::max, largest, runs_[i]->measure(index, enough, pieces_[i].inside(area)));
    }
    return ranks_.fold(Reduction::max, largest);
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

  Result show(bool with_output) override {
    finish_refreshing(start_refreshing());
    std::vector<Result> results;
    for (const auto& run : runs_) results.push_back(run->show(with_output));
    return joined(results, with_output, true);
  }

  void set_state(Arrays layers) override {
    for (std::size_t i = 0; Arrays & windows : rounds_->windows_of(layers)) runs_[i++]->set_state(std::move(windows));
    fresh_layers_.clear();
  }

  Result finish(std::int64_t steps, bool with_state) override {
    if (rounds_->is_coupled) advance(std::exchange(steps, 0));
    finish_refreshing(start_refreshing());
    std::vector<Result> results;
    const bool diverged = diverges([&] {
      for (const auto& run : runs_) results.push_back(run->finish(steps, with_state));
    });
    if (ranks_.any(diverged)) throw Diverged();
    return joined(results, true, with_state || !step_.output);
  }

  std::string_view path() const override { return runs_.empty() ? "idle" : runs_.front()->path(); }

 private:
  // Mends the part's arrays from those of the strips.
  Result joined(const std::vector<Result>& results, bool with_output, bool with_state) const {
    const auto join = [&](const auto& array_in) -> ArrayPtr {
      Windows arrays;
      for (const Result& result : results) arrays.push_back(std::const_pointer_cast<Array>(array_in(result)));
      update_halos(pieces_, arrays);
      return std::make_shared<SplitArray>(ranks_, step_.shape, step_.precision,
                                          arrays.empty() ? nullptr : arrays.front());
    };
    Result whole;
    if (with_output && step_.output) whole.output = join([](const Result& result) { return result.output; });
    for (int layer = 0; layer < step_.layers && with_state; ++layer) {
      whole.layers.push_back(join([&](const Result& result) { return result.layers[layer]; }));
    }
    return whole;
  }

  std::list<Fetch> start_refreshing() {
    std::list<Fetch> fetches;
    for (const ArrayPtr& layer : std::exchange(fresh_layers_, {}))
      fetches.push_back(SplitArray::of(*layer).fetch(rounds_->exchange));
    return fetches;
  }

  void finish_refreshing(std::list<Fetch> fetches) {
    std::vector<Windows> layers;
    for (Fetch& fetch : fetches) layers.push_back(fetch.windows());
    for (std::size_t strip = 1; strip < runs_.size() && !layers.empty(); ++strip) {
      Arrays state;
      for (const Windows& layer : layers) state.push_back(layer[strip]);
      runs_[strip]->set_state(std::move(state));
    }
  }

  // A device steps the part while the host waits for the halos.
  void take_round(std::int64_t steps) {
    std::list<Fetch> fetches = start_refreshing();
    if (!runs_.empty()) runs_.front()->advance_unchecked(steps);
    finish_refreshing(std::move(fetches));
    for (std::size_t strip = 1; strip < runs_.size(); ++strip) runs_[strip]->advance_unchecked(steps);
  }

  // Writes what the strips own into the part's own state, so the rest of that may stay on a device, or asleep.
  void mend() {
    std::vector<Result> states;
    for (const auto& run : runs_) states.push_back({nullptr, run->borrow_state()});
    Arrays layers = joined(states, false, true).layers;
    if (runs_.size() > 1) runs_.front()->set_state(states.front().layers);
    if (rounds_->is_coupled) fresh_layers_ = std::move(layers);
  }

  std::shared_ptr<const Rounds> rounds_;
  Ranks& ranks_;
  const ir::Step& step_;
  const std::vector<Piece>& pieces_;
  std::vector<std::unique_ptr<Run>> runs_;  // One a piece.
  Arrays fresh_layers_;                     // Borrowed after a round, until the strips have been refreshed from it.
};

}  // namespace

Plan plan_rounds(Backend& cluster, Ranks& ranks, StepPtr step) {
  // Pieces do their own setup if they can, as a back end may fuse it with the steps.
  const bool is_local = std::ranges::none_of(step->setup, [&](const ir::Setup& setup) {
    return setup.graph.knows_place() || (setup.field < step->layers && !setup.graph.stencils.empty());
  });
  ir::Step split = *step;
  if (!is_local) split.setup.clear();
  return [&cluster, step = std::move(step), is_local, rounds = std::make_shared<const Rounds>(ranks, std::move(split))](
             Arrays fields, const ir::Parameters& parameters) {
    if (!is_local) fields = set_up(cluster, *step, std::move(fields), parameters);
    return std::make_unique<SplitRun>(rounds, fields, parameters);
  };
}

}  // namespace cnum::mpi
