#include "backends/cuda/context.h"

#include <bit>
#include <utility>

#include "backends/base/error.h"

namespace cnum::cuda {

Context::Context(std::shared_ptr<Device> device) : memory_(std::make_shared<Memory>(std::move(device))) {
  const std::array<StatusFlags, 2> clear{};
  flags_ = memory_->upload(&clear, sizeof clear);
}

void Context::clear_speed() const {
  auto* flags = static_cast<StatusFlags*>(flags_.get());
  device().copy({Transfer::Way::within_device, flags, flags + 1, sizeof *flags});
}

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
