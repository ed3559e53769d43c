#include "vm/instructions/optimiser.h"

#include <cmath>

namespace cnum {

Value Optimiser::moved(Tracer& tracer, const Value& value, Value gradient, double steepest, double rate) {
  using minivm::Opcode;
  const auto times = [&](double factor, const Value& cells) {
    return tracer.apply(Opcode::multiply, {Number{factor}, cells});
  };
  if (normalizes_ && steepest > 0) {
    gradient = tracer.apply(Opcode::divide, {gradient, Number{steepest}});
    const double squares = tracer.reduce(tracer.apply(Opcode::multiply, {gradient, gradient}), Reduction::sum).value;
    gradient = times(1 / std::sqrt(squares), gradient);
  }
  if (is_adam_) {
    // The constants of Kingma and Ba (2015).
    constexpr double kMeanDecay = 0.9;
    constexpr double kSquareDecay = 0.999;
    constexpr double kEpsilon = 1e-8;
    ++moves_;
    mean_ = tracer.computed(tracer.apply(Opcode::add, {times(kMeanDecay, mean_), times(1 - kMeanDecay, gradient)}));
    size_ = tracer.computed(tracer.apply(
        Opcode::hypot, {times(std::sqrt(kSquareDecay), size_), times(std::sqrt(1 - kSquareDecay), gradient)}));
    const Value size = times(1 / std::sqrt(1 - std::pow(kSquareDecay, moves_)), size_);
    gradient = tracer.apply(Opcode::divide, {times(1 / (1 - std::pow(kMeanDecay, moves_)), mean_),
                                             tracer.apply(Opcode::add, {size, Number{kEpsilon}})});
  }
  return tracer.computed(tracer.apply(Opcode::subtract, {value, times(rate, gradient)}));
}

}  // namespace cnum
