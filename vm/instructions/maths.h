// Functions of one operand that are made of MiniVM's cell functions, or of reductions.
#pragma once

#include "vm/values/tracer.h"

namespace cnum::maths {

Value tan(Tracer& tracer, std::span<const Value> operands);
Value atan(Tracer& tracer, std::span<const Value> operands);
Value sinh(Tracer& tracer, std::span<const Value> operands);
Value cosh(Tracer& tracer, std::span<const Value> operands);
Value ceil(Tracer& tracer, std::span<const Value> operands);

Value deviation(Tracer& tracer, std::span<const Value> operands);
Value median(Tracer& tracer, std::span<const Value> operands);

}  // namespace cnum::maths
