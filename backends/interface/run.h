#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "backends/base/error.h"
#include "backends/ir/clock.h"
#include "backends/ir/rect.h"
#include "backends/ir/step.h"

namespace cnum {

// A Step under way. The VM takes it forward in stretches, and between them may measure it or look at it. It must not
// outlive its back end.
class Run {
 public:
  struct Probe {
    double state = 0;
    double output = 0;
  };

  // Arrays of the step's shape and precision.
  struct Result {
    ArrayPtr output;  // Null if the step has none, or it was not asked for.
    Arrays layers;    // It may be empty if the step has an output, and the state was not asked for.
  };

  virtual ~Run() = default;

  // Comes first, if the step has parameters that vary.
  virtual void follow(const ir::Clock& /*clock*/) {}

  // Takes that many steps, perhaps none. Throws Diverged if a layer is then infinite or NaN; the run may go on.
  virtual void advance(std::int64_t steps) = 0;

  // Likewise, but gives no verdict, so a device need only be told of the steps. advance(0) gives the verdict later.
  virtual void advance_unchecked(std::int64_t steps) {
    try {
      advance(steps);
    } catch (const Diverged&) {
      return;
    }
  }

  // Step::measures[index] of the present state, over those cells of each channel. If that is not below `enough`, the
  // run may stop looking, and give any number that is not below `enough` either.
  virtual double measure(int index, double enough, const Rect& cells) = 0;

  // One cell of the first channel of the first layer. Without an output, both numbers are the state.
  virtual Probe probe(Index row, Index col) = 0;

  // The present state.
  virtual Result show(bool with_output) = 0;

  // The layers after a step, for Array::read and Array::write alone, so that a halo is updated with no copy of the
  // rest. They are good until the run is asked for more than a verdict. If written to, they must go to set_state().
  virtual Arrays borrow_state() { return show(false).layers; }

  // Goes on from these layers, which are like those of show(), or were borrowed.
  virtual void set_state(Arrays layers) = 0;

  // advance() and then show(), which a back end may do in one pass. Only path() may follow.
  virtual Result finish(std::int64_t steps, bool /*with_state*/) {
    advance(steps);
    return show(true);
  }

  // A short name for the way that it has run, for the report.
  virtual std::string_view path() const = 0;
};

using StepPtr = std::shared_ptr<const ir::Step>;

// A Step that is ready for its back end: it starts a run, any number of times. `fields` are the first
// fields, null where the step makes one itself. Layers and the fields that stages read have the step's precision.
using Plan = std::function<std::unique_ptr<Run>(Arrays fields, ir::Parameters parameters)>;

}  // namespace cnum
