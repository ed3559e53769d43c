// A back end holds cells and computes. Control flow, checking and the course of a run stay in the VM.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "backends/interface/account.h"
#include "backends/interface/communicator.h"
#include "backends/ir/hopfield.h"
#include "backends/ir/layers.h"
#include "backends/ir/operations.h"
#include "backends/ir/primitives.h"
#include "backends/ir/selection.h"
#include "backends/ir/tensor_operations.h"

namespace cnum {

// A gene or dynamics under way. The VM takes it forward in stretches, and between them may test it or look at it, so
// settling, limits and traces work alike on every back end. It must not outlive its back end.
class Run {
 public:
  struct Probe {
    double state = 0;
    double output = 0;
  };

  struct Result {
    ArrayPtr output;               // A gene's y; none for dynamics.
    std::vector<ArrayPtr> layers;  // The states. A gene that was not asked for its state may leave this empty.
  };

  virtual ~Run() = default;

  // Takes that many steps. Throws Diverged if a state is then infinite or NaN.
  virtual void advance(std::int64_t steps) = 0;

  // Whether each cell of each layer has |x'| < tolerance, or is held. A cell of a gene with the standard output
  // function, a step of at most 1 and no `bits` is held when x and x + x' are both >= 1 or both <= -1.
  virtual bool settled(double tolerance) = 0;

  // One cell of the first channel of the first layer. For dynamics the output is the state.
  virtual Probe probe(Index row, Index col) = 0;

  // Takes the last steps (perhaps none) as advance() does, and gives arrays of the run's shape. No call follows.
  virtual Result finish(std::int64_t steps, bool with_state) = 0;
};

// Any call may throw Error when memory runs out. Arrays may outlive the back end that made them.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;

  // For the caller to fill through Array::write. `shape` has passed check_limits().
  virtual std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) = 0;

  virtual ArrayPtr map(const Map& operation) = 0;
  virtual double reduce(const Map& cells, Reduction reduction) = 0;
  virtual ArrayPtr noise(const Noise& operation) = 0;
  virtual std::unique_ptr<Run> start(const Gene& operation) = 0;
  virtual std::unique_ptr<Run> start(const Dynamics& operation) = 0;

  virtual ArrayPtr rearrange(const Rearrangement& operation) = 0;
  virtual ArrayPtr reduce(const LineReduction& operation) = 0;
  virtual ArrayPtr resample(const Resampling& operation) = 0;
  virtual ArrayPtr multiply(const Product& operation) = 0;
  virtual ArrayPtr pool(const Pooling& operation) = 0;
  virtual std::unique_ptr<Layer> prepare(const Convolution& operation) = 0;

  // By default through the operations above.
  virtual ArrayPtr perform(const Primitive& operation);
  virtual ArrayPtr label(const Labelling& operation) = 0;
  virtual ArrayPtr vote(const Voting& operation) = 0;
  virtual ArrayPtr scatter(const Scattering& operation) = 0;
  // Null if no cell is tagged, as an array cannot be empty.
  virtual ArrayPtr select(const Selection& operation) = 0;
  virtual ArrayPtr train(const HopfieldTraining& operation) = 0;
  virtual Recollection recall(const HopfieldRecall& operation) = 0;

  // Does tasks that do not depend on each other, at once if it can. Each gets a back end that takes this one's arrays.
  virtual void side_by_side(Index tasks, const std::function<void(Backend&, Index task)>& work) {
    for (Index task = 0; task < tasks; ++task) work(*this, task);
  }

  // Returns when all work that was asked for is done; the report times statements by it.
  virtual void synchronize() {}
  // Null if it has nothing to add to the report.
  virtual Accountant* accountant() { return nullptr; }
  // Null unless it is one rank of a cluster.
  virtual Communicator* communicator() { return nullptr; }
};

}  // namespace cnum
