#include "vm/runtime/masks.h"

#include "vm/instructions/instruction.h"

namespace cnum {
namespace {

// Writing 0 or 1 to some cells of a truth image leaves it one.
bool fits_truth(const Value& value) { return is_truth(value) || number_in(value) == 0.0 || number_in(value) == 1.0; }

}  // namespace

void Masks::add(const Value& condition, Tracer& tracer) {
  check_value({"the mask", Type::image}, condition);
  const std::optional<Shape> own_shape = shape_of(condition);
  Mask mask{.shape = broadcast_shape(shape(), own_shape)};
  if (is_image(condition) && !own_shape) {
    mask.condition = tracer.detach(std::get<Pending>(condition));
  } else {
    mask.condition = tracer.computed(condition);
  }
  masks_.push_back(std::move(mask));
}

Value Masks::selected(Value fresh, const Value& old, Tracer& tracer) const {
  const bool fills_image = number_in(fresh) && is_image(old);
  if (empty() || !(is_image(fresh) || fills_image)) return fresh;

  const Value kept = is_image(old) || number_in(old) ? old : Number{0};
  const bool truth = (is_truth(fresh) || is_truth(kept)) && fits_truth(fresh) && fits_truth(kept);
  for (const Mask& mask : masks_) {
    const auto* detached = std::get_if<Tracer::Detached>(&mask.condition);
    const Value condition = detached != nullptr ? tracer.attach(*detached) : std::get<Value>(mask.condition);
    fresh =
        tracer.apply(minivm::Opcode::select, {condition, mask.inverted ? kept : fresh, mask.inverted ? fresh : kept});
  }
  std::get<Pending>(fresh).truth = truth;
  return fresh;
}

}  // namespace cnum
