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
class UncoupledRun final : public Run {
 public:
  UncoupledRun(Workers& workers, const UncoupledKernel<Cell>& kernel, Gene gene)
      : gene_(std::move(gene)), pass_(workers, kernel, gene_) {}

  void advance(std::int64_t steps) override {
    pending_ += steps;
    if (!stays_finite_) {
      const Findings findings = pass_.run(0, nullptr, nullptr);
      stays_finite_ = gene_.stepping.step <= 1 && !findings.diverged && !findings.drive_not_finite;
    }
    if (!*stays_finite_ && take_pending_steps().diverged) throw Diverged();
  }

  double measure(int /*index*/, double enough, const Rect& cells) override {
    if (pending_ > kMostStepsRepeated) take_pending_steps();
    return pass_.speed_after(pending_, enough, cells);
  }

  Probe probe(Index row, Index col) override {
    if (pending_ > kMostStepsRepeated) take_pending_steps();
    return pass_.probe_after(pending_, row, col);
  }

  Result show(bool with_output) override {
    const std::shared_ptr<HostArray> output = with_output ? new_array() : nullptr;
    take_pending_steps(output.get());
    return {output, {std::get<ArrayPtr>(gene_.start)}};
  }

  void set_state(Arrays layers) override {
    gene_.start = std::move(layers.front());
    pending_ = 0;
    stays_finite_.reset();
  }

  Result finish(std::int64_t steps, bool with_state) override {
    pending_ += steps;
    const std::shared_ptr<HostArray> output = new_array();
    const Findings findings =
        with_state ? take_pending_steps(output.get()) : pass_.run(pending_, output.get(), nullptr);
    if (findings.diverged) throw Diverged();
    if (findings.jumped) path_ = "closed-form";
    return with_state ? Result{output, {std::get<ArrayPtr>(gene_.start)}} : Result{output};
  }

  std::string_view path() const override { return path_; }

 private:
  std::shared_ptr<HostArray> new_array() const {
    return std::make_shared<HostArray>(gene_.stepping.shape, gene_.stepping.precision);
  }

  Findings take_pending_steps(HostArray* output = nullptr) {
    std::shared_ptr<HostArray> state = HostArray::if_unshared(gene_.start, gene_.stepping.shape);
    if (!state) state = new_array();
    const Findings findings = pass_.run(std::exchange(pending_, 0), output, state.get());
    gene_.start = std::move(state);
    return findings;
  }

  Gene gene_;  // Its X0 is the state before the pending steps.
  UncoupledPass<Cell> pass_;
  std::string_view path_ = "uncoupled";
  std::int64_t pending_ = 0;
  // Once known. With h <= 1, x stays between X0 and its goals, so advance() need not step to learn that it is finite.
  std::optional<bool> stays_finite_;
};

}  // namespace

bool is_uncoupled(const Gene& gene) {
  const auto is_own_weight = [](const Tap& tap) {
    return tap.down == 0 && tap.right == 0 && std::abs(tap.weight) <= std::numeric_limits<float>::max();
  };
  return std::ranges::all_of(gene.feedback, is_own_weight);
}

std::unique_ptr<Run> run_uncoupled(Workers& workers, const UncoupledKernels& kernels, Gene gene) {
  return with_cell_type(gene.stepping.precision, [&]<class Cell>(Cell) -> std::unique_ptr<Run> {
    return std::make_unique<UncoupledRun<Cell>>(workers, std::get<UncoupledKernel<Cell>>(kernels), std::move(gene));
  });
}

}  // namespace cnum::cpu
