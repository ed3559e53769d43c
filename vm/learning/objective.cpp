#include "vm/learning/objective.h"

#include <atomic>
#include <thread>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "backends/ir/minivm_builder.h"
#include "vm/numerics/integrator.h"

namespace cnum::learning {
namespace {

using minivm::NodeId;
using minivm::Opcode;

Lesson on_every_rank(Communicator& communicator, Lesson lesson) {
  std::vector<ArrayPtr*> arrays{&lesson.target, &lesson.gene.stepping.mask};
  for (Field* field : {&lesson.gene.input, &lesson.gene.start, &lesson.gene.bias})
    arrays.push_back(std::get_if<ArrayPtr>(field));
  for (ArrayPtr* array : arrays) {
    if (array != nullptr) *array = communicator.gather(*array, true);
  }
  return lesson;
}

}  // namespace

Objective::Objective(Backend& backend, Lesson lesson)
    : communicator_(backend.communicator()),
      backend_(backend.local()),
      lesson_(on_every_rank(communicator_, std::move(lesson))) {
  if (lesson_.dt) {
    lesson_.gene.stepping.step = lesson_.time / numerics::steps_for(lesson_.time, *lesson_.dt);
    avoids_instability_ =
        !numerics::is_discrete_time(lesson_.gene, *lesson_.dt) && !spectrum_.stable_step_if_unstable(lesson_.gene);
  }
  minivm::Builder builder;
  const NodeId y = builder.input(0);
  const NodeId miss = builder.apply(Opcode::subtract, y, builder.input(1));
  squared_error_ = builder.extract(builder.apply(Opcode::multiply, miss, miss));
  const NodeId beyond = builder.apply(Opcode::subtract, builder.input(2), y);
  depth_ =
      builder.extract(builder.apply(Opcode::max, builder.apply(Opcode::multiply, miss, beyond), builder.constant(0)));

  const NodeId is_grey = builder.apply(Opcode::not_equal, builder.apply(Opcode::abs, y), builder.constant(1));
  const ArrayPtr& target = lesson_.target;
  is_binary_ =
      backend_.reduce({target->shape(), target->precision(), builder.extract(is_grey), {target}}, Reduction::max) == 0;
}

double Objective::dt_for(const Weights& weights) const {
  return lesson_.dt
             ? *lesson_.dt
             : spectrum_.default_step({.stepping = lesson_.gene.stepping, .feedback = taps_of(weights.feedback)});
}

Score Objective::score(Backend& backend, const Weights& weights, std::string_view* path) const {
  Gene gene = lesson_.gene;
  gene.z = weights.z.entries.front();
  gene.feedback = taps_of(weights.feedback);
  gene.control = taps_of(weights.control);
  const double all_steps = numerics::steps_for(lesson_.time, dt_for(weights));
  gene.stepping.step = lesson_.time / all_steps;
  if (const auto stable = avoids_instability_ ? spectrum_.stable_step_if_unstable(gene) : std::nullopt) {
    constexpr double kWorseThanAny = 1e100;
    return {kWorseThanAny * gene.stepping.step / *stable};  // It slopes toward the stable genes.
  }
  try {
    const bool saturates = !gene.output;
    const std::unique_ptr<Run> run = backend.start(gene);
    constexpr std::int64_t kStretch = 1024;
    auto steps = static_cast<std::int64_t>(std::min(all_steps, 0x1p62));
    for (; steps > kStretch; steps -= kStretch) {
      check_interrupt();
      run->advance(kStretch);
      run->probe(0, 0);  // Makes a back end take the steps that it would only count.
    }
    const Run::Result result = run->finish(steps, saturates);
    if (path != nullptr) *path = run->path();
    Map cells{gene.stepping.shape, gene.stepping.precision, squared_error_, {result.output, lesson_.target}};
    const auto count = static_cast<double>(cells.shape.cells());
    const double error = backend.reduce(cells, Reduction::sum) / count;
    if (std::isnan(error)) return {.steps = all_steps};
    if (!saturates || error == 0) return {error, 0, all_steps};
    cells.program = depth_;
    cells.inputs.push_back(result.layers.front());
    return {error, 2 * backend.reduce(cells, Reduction::sum) / count, all_steps};
  } catch (const Diverged&) {
    return {.steps = all_steps};
  }
}

std::vector<Score> Objective::scores(std::span<const Weights> trials) {
  const Index first = communicator_.rank();
  const Index stride = communicator_.size();
  std::vector<double> numbers(3 * trials.size());
  std::atomic<bool> is_abandoned = false;
  const std::thread::id caller = std::this_thread::get_id();
  backend_.side_by_side((std::ssize(trials) - first + stride - 1) / stride, [&](Backend& backend, Index task) {
    const Index trial = first + task * stride;
    // Only the thread that runs the script learns of Ctrl-C.
    std::optional<InterruptCheck> helper;
    if (std::this_thread::get_id() != caller)
      helper.emplace([&] {
        if (is_abandoned) throw Interrupted();
      });
    try {
      check_interrupt();
      const auto [error, depth, steps] = score(backend, trials[trial], task == 0 && path_.empty() ? &path_ : nullptr);
      std::ranges::copy(std::array{error, depth, steps}, numbers.begin() + 3 * trial);
    } catch (const Interrupted&) {
      is_abandoned = true;
      throw;
    }
  });
  communicator_.all_reduce(numbers);
  std::vector<Score> all;
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    all.push_back({numbers[3 * trial], numbers[3 * trial + 1], numbers[3 * trial + 2]});
    steps_taken_ += static_cast<std::int64_t>(all.back().steps);
  }
  return all;
}

}  // namespace cnum::learning
