#include "vm/onnx/plan.h"

#include <algorithm>

namespace cnum::onnx {
namespace {

// Each takes a copy of the operation, so that the plan holds on to no array of a run.
struct Performer {
  Backend& backend;
  std::vector<ArrayPtr> arrays;

  ArrayPtr operator()(const std::shared_ptr<Layer>& layer) const { return layer->run(arrays[0]); }

  ArrayPtr operator()(Map operation) const {
    operation.inputs = arrays;
    return backend.map(operation);
  }

  ArrayPtr operator()(auto operation) const {
    for (std::size_t i = 0; ArrayPtr * slot : operation.arrays()) *slot = arrays[i++];
    return backend.perform(std::move(operation));
  }
};

}  // namespace

ArrayPtr Plan::run(Backend& backend, std::span<const ArrayPtr> inputs) const {
  std::vector<ArrayPtr> arrays = constants;
  std::ranges::copy(inputs, arrays.begin());
  for (const Action& action : actions) {
    Performer performer{backend};
    for (const Slot slot : action.inputs) performer.arrays.push_back(arrays[slot]);
    arrays[action.output] = std::visit(performer, action.operation);
    for (const Slot slot : action.spent) arrays[slot].reset();
  }
  return arrays[result];
}

}  // namespace cnum::onnx
