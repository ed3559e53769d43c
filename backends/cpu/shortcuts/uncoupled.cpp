#include "backends/cpu/shortcuts/uncoupled.h"

#include <limits>
#include <utility>

#include "backends/base/error.h"
#include "backends/cpu/shortcuts/uncoupled_pass.h"

namespace cnum::cpu {
namespace {

// Each look at the run takes its pending steps anew, for a piece or a cell. Past so many, they are taken for good.
constexpr std::int64_t kMostStepsRepeated = 64;

template <class Cell>
class UncoupledRun final : public PartRun {
 public:
  UncoupledRun(Workers& workers, const UncoupledKernel<Cell>& kernel, Gene gene)
      : gene_(std::move(gene)), pass_(workers, kernel, gene_) {}

  void advance(std::int64_t steps) override {
    if (!stays_finite_) stays_finite_ = gene_.stepping.step <= 1 && !run(0, nullptr, nullptr).drive_not_finite;
    pending_ += steps;
    if (!*stays_finite_) take_pending_steps();
  }

  bool settled(double tolerance) override {
    if (pending_ > kMostStepsRepeated) take_pending_steps();
    return pass_.settled_after(pending_, tolerance);
  }

  void settle_within(const Rect& area) override { pass_.settle_within(area); }

  Probe probe(Index row, Index col) override {
    if (pending_ > kMostStepsRepeated) take_pending_steps();
    return pass_.probe_after(pending_, row, col);
  }

  Result finish(std::int64_t steps, bool with_state) override {
    const std::shared_ptr<HostArray> output = new_array();
    if (with_state && !state_) state_ = new_array();
    run(pending_ + steps, output.get(), with_state ? state_.get() : nullptr);
    return with_state ? Result{output, {state_}} : Result{output};
  }

 private:
  std::shared_ptr<HostArray> new_array() const {
    return std::make_shared<HostArray>(gene_.stepping.shape, gene_.stepping.precision);
  }

  Findings run(std::int64_t steps, HostArray* output, HostArray* state) {
    const Findings findings = pass_.run(steps, output, state);
    if (findings.diverged) throw Diverged();
    return findings;
  }

  void take_pending_steps() {
    if (!state_) state_ = new_array();
    run(std::exchange(pending_, 0), nullptr, state_.get());
    gene_.start = state_;
  }

  Gene gene_;  // Its X0 is the state before the pending steps.
  UncoupledPass<Cell> pass_;
  std::shared_ptr<HostArray> state_;
  std::int64_t pending_ = 0;
  // Once known. With h <= 1, x stays between X0 and its goals, so advance() need not step to learn that it is finite.
  std::optional<bool> stays_finite_;
};

}  // namespace

bool is_uncoupled(const Gene& gene) {
  const auto is_own_weight = [](const Tap& tap) {
    return tap.down == 0 && tap.right == 0 && std::abs(tap.weight) <= std::numeric_limits<float>::max();
  };
  return gene.stepping.method == Method::euler && !gene.output && std::ranges::all_of(gene.feedback, is_own_weight);
}

std::unique_ptr<PartRun> evolve_uncoupled(Workers& workers, const UncoupledKernels& kernels, const Gene& gene) {
  return with_cell_type(gene.stepping.precision, [&]<class Cell>(Cell) -> std::unique_ptr<PartRun> {
    return std::make_unique<UncoupledRun<Cell>>(workers, std::get<UncoupledKernel<Cell>>(kernels), gene);
  });
}

}  // namespace cnum::cpu
