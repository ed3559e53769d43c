#include "backends/cuda/context.h"

#include <limits>
#include <utility>

#include "backends/base/error.h"

namespace cnum::cuda {

Context::Context(std::shared_ptr<Device> device) : memory_(std::make_shared<Memory>(std::move(device))) {
  const StatusFlags lowered;
  flags_ = memory_->upload(&lowered, sizeof lowered);
}

bool Context::read_status(const StatusRequest& status) const {
  StatusFlags flags;
  device().copy({Transfer::Way::to_host, &flags, status.flags, sizeof flags});
  if (flags.diverged == status.epoch) throw Diverged();
  return flags.moving != status.epoch;
}

Image image_of(const Shape& shape, const Boundary& boundary) {
  return {shape.height, shape.width, boundary.kind, boundary.value};
}

double tolerance_in(Precision precision, double tolerance) {
  return precision == Precision::f32 ? std::max<double>(tolerance, std::numeric_limits<float>::denorm_min())
                                     : tolerance;
}

}  // namespace cnum::cuda
