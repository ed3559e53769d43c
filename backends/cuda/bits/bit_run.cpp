#include "backends/cuda/bits/bit_run.h"

#include <cmath>

#include "backends/cuda/bits/cover.h"
#include "backends/cuda/bits/packing.h"
#include "backends/cuda/bits/source.h"
#include "backends/cuda/jit/generated_kernel.h"

namespace cnum::cuda::bits {
namespace {

using ir::bits::Premises;
using ir::bits::Rule;
using ir::bits::Stored;

// A rule, ready for one shape.
struct RuleKernel {
  Rule rule;
  std::vector<Cover> covers;  // One for each version.
  GeneratedKernel generated;
};

// Null if floats would be faster.
std::shared_ptr<RuleKernel> kernel_for(Context& context, const ir::Step& step, const Premises& premises) {
  std::optional<Rule> rule = rule_of(step, premises);
  if (!rule) return nullptr;
  const auto on_floats = static_cast<double>(ir::bits::float_operations(step) * step.shape.cells());
  std::vector<KernelSource> versions;
  std::vector<Cover> covers;
  for (const Source& source : sources_of(*rule)) {
    if (source.operations_per_word * static_cast<double>(plane_words(step.shape)) > on_floats) continue;
    const std::optional<Cover> cover =
        cover_of(*rule, source.run, step.shape, context.device().description().processors);
    if (!cover) continue;
    covers.push_back(*cover);
    versions.push_back(source);
  }
  if (versions.empty()) return nullptr;
  GeneratedKernel generated(context, [versions = std::move(versions)](int version) {
    return version < std::ssize(versions) ? std::optional(versions[version]) : std::nullopt;
  });
  return std::make_shared<RuleKernel>(RuleKernel{std::move(*rule), std::move(covers), std::move(generated)});
}

// A rule's inputs as bit planes.
class PackedImages {
 public:
  PackedImages(Context& context, const ir::Step& step, const Rule& rule, const Arrays& images)
      : context_(context),
        step_(step),
        rule_(rule),
        memory_(context.memory().allocate((rule.input_planes() + rule.state_planes) * words_ * sizeof(Bits))) {
    for (std::size_t input = 0; input < images.size(); ++input) {
      const Stored& place = rule.inputs[input];
      pack(context, *images[input], place.set, step.shape, state_ + place.first_plane * words_);
    }
  }

  void advance(const Kernel& kernel, Cover cover, std::int64_t steps) {
    const Shape& shape = step_.shape;
    for (; steps > 0; steps -= cover.steps) {
      cover.steps = static_cast<int>(std::min<std::int64_t>(cover.steps, steps));
      const RuleCall call{cover,
                          static_cast<int>(shape.height),
                          static_cast<int>(shape.width),
                          static_cast<int>(step_.boundary.kind),
                          words_,
                          state_,
                          constants_,
                          next_state_};
      context_.device().launch(kernel, shape.channels * cover.tiles_down * cover.tiles_across,
                               std::as_bytes(std::span(&call, 1)));
      std::swap(state_, next_state_);
    }
  }

  Arrays layers() const {
    Arrays layers;
    for (const Stored& place : std::span(rule_.inputs).first(step_.layers)) {
      layers.push_back(unpack(context_, state_ + place.first_plane * words_, place.set, step_.shape, step_.precision));
    }
    return layers;
  }

 private:
  Context& context_;
  const ir::Step& step_;
  const Rule& rule_;
  Index words_ = plane_words(step_.shape);
  Buffer memory_;
  Bits* state_ = static_cast<Bits*>(memory_.get());
  const Bits* constants_ = state_ + rule_.state_planes * words_;
  Bits* next_state_ = state_ + rule_.input_planes() * words_;
};

// What the runs of one Step share.
class BitPlan {
 public:
  BitPlan(Context& own_context, StepPtr own_step) : context(own_context), step(std::move(own_step)) {}

  // An estimate of a GPU's time for so many steps without bits.
  double seconds_for(std::int64_t steps) const {
    constexpr double kLaunchSeconds = 4e-6;
    constexpr double kOperationSeconds = 1e-12;
    const auto operations = static_cast<double>(ir::bits::float_operations(*step) * step->shape.cells());
    return static_cast<double>(steps) * (kLaunchSeconds + kOperationSeconds * operations);
  }

  // Counts that work, and tells whether it is worth a survey, which waits for the device.
  bool is_worth_a_survey(double seconds) {
    constexpr int kStepsToRepay = 8;  // The survey, packing and unpacking.
    const double patience = context.device().description().patience;
    if (seconds <= std::min(patience, seconds_for(kStepsToRepay))) return false;
    seconds_ += seconds;
    return seconds_ > patience;
  }

  // For the rule's inputs as they are; null if they do not suit bits. A survey in vain and a new translation use up the
  // work that was counted, so that they stay a small part of it.
  std::shared_ptr<RuleKernel> kernel(const Arrays& images, const ir::Parameters& parameters, double seconds) {
    std::shared_ptr<RuleKernel> found;
    if (auto sets = survey(context, images)) {
      const Premises premises{std::move(*sets), parameters};
      found = kernels_.find(premises, true, [&] {
        seconds_ = seconds;
        return kernel_for(context, *step, premises);
      });
    }
    if (!found) seconds_ = 0;
    return found;
  }

  Context& context;
  const StepPtr step;

 private:
  double seconds_ = 0;
  PlanCache<Premises, std::shared_ptr<RuleKernel>> kernels_;
};

// Takes over the steps of an ordinary run, which it brings up to date for all else.
class BitRun final : public Run {
 public:
  BitRun(std::shared_ptr<BitPlan> plan, std::unique_ptr<Run> ordinary, Arrays constants, ir::Parameters parameters)
      : plan_(std::move(plan)),
        ordinary_(std::move(ordinary)),
        constants_(std::move(constants)),
        parameters_(std::move(parameters)) {}

  void advance(std::int64_t steps) override {
    if (steps == 0) return;
    const double seconds = plan_->seconds_for(steps);
    if (!is_surveyed_ && plan_->is_worth_a_survey(seconds)) {
      rule_ = plan_->kernel(images(), parameters_, seconds);
      is_surveyed_ = true;
    }
    if (!rule_) return ordinary_->advance(steps);

    // The queue of launches stays short, or the kernel would have to wait behind it.
    constexpr double kPieceSeconds = 2e-3;
    const auto piece = static_cast<std::int64_t>(std::ceil(kPieceSeconds / plan_->seconds_for(1)));
    const Kernel* kernel = rule_->generated.ready(seconds);
    for (; kernel == nullptr && steps > piece; steps -= piece) {
      ordinary_->advance(piece);
      plan_->context.device().synchronize();
      kernel = rule_->generated.ready(0);
    }
    if (kernel == nullptr) return ordinary_->advance(steps);

    // No step leaves the rule's sets, so the survey still holds.
    if (!packed_) packed_.emplace(plan_->context, *plan_->step, rule_->rule, images());
    is_ahead_ = true;
    packed_->advance(*kernel, rule_->covers[rule_->generated.version()], steps);
  }

  double measure(int index, double enough, const Rect& cells) override {
    return caught_up().measure(index, enough, cells);
  }
  Probe probe(Index row, Index col) override { return caught_up().probe(row, col); }
  Result show(bool with_output) override { return caught_up().show(with_output); }

  // The new layers may hold other numbers.
  void set_state(Arrays layers) override {
    packed_.reset();
    rule_.reset();
    is_surveyed_ = is_ahead_ = false;
    ordinary_->set_state(std::move(layers));
  }

  std::string_view path() const override { return packed_ ? "bits" : ordinary_->path(); }

 private:
  Run& caught_up() {
    if (packed_ && is_ahead_) ordinary_->set_state(packed_->layers());
    is_ahead_ = false;
    return *ordinary_;
  }

  Arrays images() {
    Arrays images = ordinary_->show(false).layers;
    images.insert(images.end(), constants_.begin(), constants_.end());
    return images;
  }

  std::shared_ptr<BitPlan> plan_;
  std::unique_ptr<Run> ordinary_;
  Arrays constants_;  // What the stage reads after the layers.
  ir::Parameters parameters_;
  bool is_surveyed_ = false;
  std::shared_ptr<RuleKernel> rule_;
  std::optional<PackedImages> packed_;
  bool is_ahead_ = false;  // Whether `packed_` has taken steps that `ordinary_` lacks.
};

}  // namespace

Plan plan_with_bits(Context& context, StepPtr step, Plan ordinary) {
  if (!ir::bits::is_plain_loop(*step)) return ordinary;
  return [plan = std::make_shared<BitPlan>(context, std::move(step)), ordinary = std::move(ordinary)](
             Arrays fields, ir::Parameters parameters) -> std::unique_ptr<Run> {
    Arrays constants;
    for (const ir::FieldId field : std::span(plan->step->stages[0].reads).subspan(plan->step->layers)) {
      constants.push_back(fields[field]);
    }
    std::unique_ptr<Run> run = ordinary(std::move(fields), parameters);
    if (std::ranges::count(constants, nullptr) > 0) return run;
    return std::make_unique<BitRun>(plan, std::move(run), std::move(constants), std::move(parameters));
  };
}

}  // namespace cnum::cuda::bits
