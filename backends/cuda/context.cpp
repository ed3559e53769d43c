#include "backends/cuda/context.h"

#include <bit>
#include <utility>

#include "backends/base/error.h"

namespace cnum::cuda {

Context::Context(std::shared_ptr<Device> device, std::function<void(std::string_view)> warn)
    : memory_(std::make_shared<Memory>(std::move(device))),
      warn_(std::move(warn)),
      compilers_(memory_->device().description().capability),
      flags_(memory_->allocate(sizeof(StatusFlags))) {
  clear_speed();
}

void Context::clear_speed() const { device().clear(flags_.get(), sizeof(StatusFlags)); }

double Context::read_status(const StatusRequest& status) const {
  StatusFlags flags;
  device().copy({Transfer::Way::to_host, &flags, status.flags, sizeof flags});
  if (flags.diverged == status.epoch) throw Diverged();
  return std::bit_cast<double>(-flags.speed);
}

Image image_of(const Shape& shape, const Boundary& boundary) {
  return {shape.height, shape.width, boundary.kind, boundary.value};
}

}  // namespace cnum::cuda
