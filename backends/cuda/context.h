// What the parts of one back end share: the device, its memory, and the flags through which kernels answer.
#pragma once

#include <memory>

#include "backends/cuda/memory.h"

namespace cnum::cuda {

class Context {
 public:
  explicit Context(std::shared_ptr<Device> device);

  Device& device() const { return memory_->device(); }
  Memory& memory() const { return *memory_; }

  std::shared_ptr<DeviceArray> array(const Shape& shape, Precision precision) const {
    return std::make_shared<DeviceArray>(*memory_, shape, precision);
  }

  // One that asks nothing yet, with an epoch of its own.
  StatusRequest request_status() { return {.flags = static_cast<StatusFlags*>(flags_.get()), .epoch = ++epoch_}; }
  // Waits for the launches that were given the request, and tells whether no cell moves. Throws Diverged.
  bool read_status(const StatusRequest& status) const;

 private:
  std::shared_ptr<Memory> memory_;
  Buffer flags_;
  std::uint64_t epoch_ = 0;
};

Image image_of(const Shape& shape, const Boundary& boundary);

// Raised if need be, so that a rate of 0 is still below it after rounding.
double tolerance_in(Precision precision, double tolerance);

}  // namespace cnum::cuda
