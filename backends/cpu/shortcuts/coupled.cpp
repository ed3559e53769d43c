#include "backends/cpu/shortcuts/coupled.h"

#include <cmath>
#include <optional>
#include <utility>

#include "backends/cpu/shortcuts/sleeping_tiles.h"
#include "backends/cpu/shortcuts/survey.h"

namespace cnum::cpu {
namespace {

// Shares of all tiles. A step of a lone tile costs about two of a tile in a pass, and a restless tile keeps others
// awake. The gap between the two keeps a run from switching to and fro.
constexpr double kRestlessShareToSleep = 0.2;
constexpr double kAwakeShareToStop = 0.5;
// A switch costs about as much as this many steps of all cells. Surveys are no closer, and thin out as the run goes.
constexpr std::int64_t kStepsWorthASwitch = 32;
constexpr std::int64_t kMostStepsUnsurveyed = 256;

template <class Cell>
class CoupledRun final : public Run {
 public:
  CoupledRun(std::shared_ptr<FoldedPlan> plan, const TileKernels<Cell>& kernels, Gene gene, ir::Parameters parameters)
      : plan_(std::move(plan)), kernels_(kernels), gene_(std::move(gene)), parameters_(std::move(parameters)) {}

  void advance(std::int64_t steps) override {
    const std::int64_t left = take_all_but_last_stretch(steps, taken_);
    if (!sparse_) dense().advance(left);
  }

  double measure(int index, double enough, const Rect& cells) override {
    return sparse_ ? sparse_->speed(enough, cells) : dense().measure(index, enough, cells);
  }

  Probe probe(Index row, Index col) override { return sparse_ ? sparse_->probe(row, col) : dense().probe(row, col); }

  Result show(bool with_output) override { return sparse_ ? sparse_->show(with_output) : dense().show(with_output); }

  Arrays borrow_state() override { return sparse_ ? Arrays{sparse_} : dense().borrow_state(); }

  void set_state(Arrays layers) override {
    const bool is_borrowed = layers.front() == sparse_;
    if (sparse_ && !(is_borrowed && sparse_->is_finite())) wake_all();
    if (!is_borrowed) dense().set_state(std::move(layers));
  }

  Result finish(std::int64_t steps, bool with_state) override {
    const std::int64_t left = take_all_but_last_stretch(steps, 0);
    return sparse_ ? sparse_->finish(true, with_state) : dense().finish(left, with_state);
  }

  std::string_view path() const override { return dense_ && retreats_ == 0 ? dense_->path() : "sleeping-tiles"; }

 private:
  Run& dense() {
    if (!dense_) dense_ = plan_->start(taken_gene(), parameters_);
    return *dense_;
  }

  // The gene, with the only hold on its X0.
  Gene taken_gene() {
    Gene gene = gene_;
    gene_.start = 0.0;
    return gene;
  }

  // Counts all steps as taken, and gives those that the caller must still have dense() take. About `later` steps are
  // thought to follow: a run that has gone on for long is likely to go on.
  std::int64_t take_all_but_last_stretch(std::int64_t steps, std::int64_t later) {
    const std::int64_t end = taken_ + steps;
    while (taken_ < end) {
      if (!sparse_ && taken_ >= next_survey_ && end - taken_ + later >= kStepsWorthASwitch) survey();
      if (sparse_) {
        step_sparse();
      } else if (next_survey_ > taken_ && next_survey_ + kStepsWorthASwitch <= end) {
        dense().advance(next_survey_ - std::exchange(taken_, next_survey_));
      } else {
        break;
      }
    }
    return end - std::exchange(taken_, end);
  }

  void put_off_survey() {
    const std::int64_t gap = std::clamp(taken_, kStepsWorthASwitch, kMostStepsUnsurveyed << std::min(retreats_, 20));
    next_survey_ = taken_ + gap;
  }

  void survey() {
    put_off_survey();
    Field state = dense_ ? Field(dense_->show(false).layers.front()) : gene_.start;
    if (!few_tiles_are_restless(gene_, state, kRestlessShareToSleep)) return;
    gene_.start = std::exchange(state, 0.0);
    dense_.reset();
    sparse_ = std::make_shared<SleepingTiles<Cell>>(*plan_, kernels_, taken_gene());
  }

  // A state that is not finite is left to dense(), which reports it.
  void step_sparse() {
    sparse_->step();
    ++taken_;
    if (!sparse_->is_finite() || sparse_->awake_share() > kAwakeShareToStop) wake_all();
  }

  void wake_all() {
    gene_.start = sparse_->finish(false, true).layers.front();
    sparse_.reset();
    ++retreats_;
    put_off_survey();
  }

  std::shared_ptr<FoldedPlan> plan_;
  TileKernels<Cell> kernels_;
  Gene gene_;  // Its X0 is the state while neither of the two runs below holds it.
  ir::Parameters parameters_;
  std::unique_ptr<Run> dense_;
  std::shared_ptr<SleepingTiles<Cell>> sparse_;
  std::int64_t taken_ = 0;
  std::int64_t next_survey_ = 0;
  int retreats_ = 0;  // From sparse to dense. Each lets surveys thin out further.
};

}  // namespace

bool may_sleep(const Gene& gene) {
  constexpr double kLeastStep = 1e-5;    // Well above rounding, which could else move a resting cell off 1 or -1.
  constexpr double kLargestPull = 1e30;  // Far from overflow.
  constexpr Index kLeastTiles = 32;
  constexpr Index kMostPaddingPerCell = 2;

  const Stepping& stepping = gene.stepping;
  if (stepping.step > 1 || stepping.step < kLeastStep) return false;
  double weights = 1;
  for (const Tap& tap : gene.feedback) weights += std::abs(tap.weight);
  const TileGrid grid(gene);
  return weights * (1 + std::abs(stepping.boundary.value)) < kLargestPull && grid.count() >= kLeastTiles &&
         grid.padded_height() * grid.padded_width() <= kMostPaddingPerCell * stepping.shape.plane_cells();
}

std::unique_ptr<Run> run_with_sleep(std::shared_ptr<FoldedPlan> plan, const TileKernelTables& kernels, Gene gene,
                                    ir::Parameters parameters) {
  return with_cell_type(gene.stepping.precision, [&]<class Cell>(Cell) -> std::unique_ptr<Run> {
    return std::make_unique<CoupledRun<Cell>>(std::move(plan), std::get<TileKernels<Cell>>(kernels), std::move(gene),
                                              std::move(parameters));
  });
}

}  // namespace cnum::cpu
