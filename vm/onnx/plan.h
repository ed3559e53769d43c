// A model made ready for inputs of one shape: a list of calls to the back end, with nothing left to decide.
#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "backends/interface/backend.h"

namespace cnum::onnx {

struct Plan {
  // An index into the arrays of a run. The inputs are first.
  using Slot = std::size_t;
  // Without its arrays.
  using Operation =
      std::variant<std::shared_ptr<Layer>, Map, Pooling, Rearrangement, LineReduction, Resampling, Product>;

  struct Action {
    Operation operation;
    std::vector<Slot> inputs;
    Slot output = 0;
    std::vector<Slot> spent;  // Those that nothing reads afterwards.
  };

  std::vector<ArrayPtr> constants;  // By slot, and null for the others.
  std::vector<Action> actions;
  Slot result = 0;

  ArrayPtr run(Backend& backend, std::span<const ArrayPtr> inputs) const;
};

}  // namespace cnum::onnx
