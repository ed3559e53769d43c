// A back end holds cells and computes. Control flow, checking and the steering of a run stay in the VM.
#pragma once

#include "backends/base/host_memory.h"
#include "backends/interface/account.h"
#include "backends/interface/communicator.h"
#include "backends/interface/plan_cache.h"
#include "backends/interface/run.h"
#include "backends/ir/operations.h"
#include "backends/ir/passes/form.h"

namespace cnum {

// A stencil of more taps is wide: a back end may have better ways to sum it than tap by tap, if it gets a Map of its
// own.
inline constexpr std::size_t kMostNarrowTaps = 80;

// Any call may throw Error when memory runs out. Arrays may outlive the back end that made them.
class Backend {
 public:
  // `host` does what this back end has no kernel for. Only `ref` has none.
  explicit Backend(std::shared_ptr<Backend> host) : host_(std::move(host)) {}
  virtual ~Backend() = default;

  // A back end must have these four.

  virtual std::string_view name() const = 0;
  // For the caller to fill through Array::write. `shape` has passed check_limits().
  virtual std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) = 0;
  virtual ArrayPtr map(const Map& operation) = 0;
  virtual double reduce(const Map& cells, Reduction reduction) = 0;

  // By default these are lowered to other operations, or else go to the host.

  virtual Plan plan(StepPtr step);
  virtual ArrayPtr perform(const Operation& operation);
  virtual ArrayPtr noise(const Noise& operation);
  virtual std::unique_ptr<Layer> prepare(const Convolution& operation);
  virtual Recollection recall(const HopfieldRecall& operation);

  // Through the passes and plan(), once for each form. `ref` overrides them with its own equations.
  virtual std::unique_ptr<Run> start(const Gene& gene) { return start_planned(ir::separate(gene)); }
  virtual std::unique_ptr<Run> start(const Dynamics& dynamics) { return start_planned(ir::separate(dynamics)); }

  // Does tasks that do not depend on each other, at once if it can. Each gets a back end that takes this one's arrays.
  virtual void side_by_side(Index tasks, const std::function<void(Backend&, Index task)>& work) {
    for (Index task = 0; task < tasks; ++task) work(*this, task);
  }

  // Whether the VM should join the Maps of a loop, in one Map or in a Step that `is_exact`. If so, an operation gives
  // the same bits wherever in a program it stands.
  virtual bool joins_maps() const { return false; }

  // Whether the VM should overwrite a few cells of an array that nobody else holds. Not so if that costs a transfer or
  // escapes a cost model.
  virtual bool writes_in_place() const { return false; }

  // About how many cells it could have stepped in the time that it loses when it is stopped for a halo.
  virtual double cells_lost_in_a_stop() const { return 0; }

  // Returns when all work that was asked for is done; the report times statements by it.
  virtual void synchronize() {}
  // Returns when no kernel is being compiled, so that the report charges that to the statement which asked for it.
  virtual void await_compiler() {}
  virtual std::size_t memory_bytes() const { return physical_memory_bytes(); }

  // The seams of the cost model and of the cluster. By default nothing is costed, and there is one rank.
  virtual Accountant& accountant() { return accountant_; }
  virtual Communicator& communicator() { return Communicator::single(); }
  // What computes on this rank alone.
  virtual Backend& local() { return *this; }

  // Has the host do `work`, with copies in place of `arrays`, and brings its result here. The report shows the trip.
  virtual ArrayPtr on_host(const ArraySlots& arrays, const std::function<ArrayPtr(Backend&)>& work);

  // If it is set, it tells the user of something that makes the back end slower than it could be.
  std::function<void(std::string_view)> on_warning;

 protected:
  // For a back end whose plans must go before its own members do.
  void forget_plans() { plans_ = {}; }

  std::shared_ptr<Backend> host_;

 private:
  std::unique_ptr<Run> start_planned(ir::Separated call);

  Accountant accountant_;
  PlanCache<ir::Form, Plan> plans_;
};

// The array itself, or a copy in that precision.
ArrayPtr converted(Backend& backend, const ArrayPtr& array, Precision precision);

// The largest size of any cell; NaN if one is.
double largest(Backend& backend, const ArrayPtr& array);

// B * u + z + bias, with the gene's mismatch but not its `bits`.
ArrayPtr feed_forward_of(Backend& backend, Gene gene);

}  // namespace cnum
