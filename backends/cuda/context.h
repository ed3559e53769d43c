// What the parts of one back end share: the device, its memory, the flags through which kernels answer, and the code
// that graphs have become.
#pragma once

#include <memory>
#include <set>
#include <tuple>

#include "backends/cuda/jit/compiler_queue.h"
#include "backends/cuda/memory.h"
#include "backends/cuda/passes.h"
#include "backends/interface/plan_cache.h"

namespace cnum::cuda {

class Context {
 public:
  Context(std::shared_ptr<Device> device, std::function<void(std::string_view)> warn);

  Device& device() const { return memory_->device(); }
  Memory& memory() const { return *memory_; }

  CompilerQueue& compilers() { return compilers_; }

  // Warns the user, unless it has said the same before.
  void say_once(const std::string& text) {
    if (said_.insert(text).second) warn_(text);
  }

  std::shared_ptr<DeviceArray> array(const Shape& shape, Precision precision) const {
    return std::make_shared<DeviceArray>(*memory_, shape, precision);
  }

  // One that asks nothing yet, with an epoch of its own.
  StatusRequest request_status() { return {.flags = static_cast<StatusFlags*>(flags_.get()), .epoch = ++epoch_}; }
  // Before launches that measure.
  void clear_speed() const;
  // Waits for the launches that were given the request, and gives the speed that they measured. Throws Diverged.
  double read_status(const StatusRequest& status) const;

  // Good until the next call.
  const std::vector<Pass>& passes(const minivm::Graph& graph, Ending ending, bool contracts) {
    return passes_.find({graph, ending, contracts}, is_worth_keeping(graph),
                        [&] { return passes_of(graph, ending, contracts); });
  }

 private:
  std::shared_ptr<Memory> memory_;
  std::function<void(std::string_view)> warn_;
  std::set<std::string> said_;
  CompilerQueue compilers_;
  Buffer flags_;
  std::uint64_t epoch_ = 0;
  PlanCache<std::tuple<minivm::Graph, Ending, bool>, std::vector<Pass>> passes_;
};

Image image_of(const Shape& shape, const Boundary& boundary);

}  // namespace cnum::cuda
