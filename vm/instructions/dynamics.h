// What all networks that are traced from equations share.
#pragma once

#include "vm/instructions/run_driver.h"

namespace cnum {

// A constant operand, as equations take it. One that has no size yet or changes with time stays pending.
Value constant_operand(Tracer& tracer, const Value& operand);

// For rates that were traced on `layers`, under the call's boundary. Each layer runs from its start.
RunDriver::Job job_for(const Call& call, const Stepping& stepping, std::span<const Value> starts,
                       std::span<const Value> layers, std::span<const Value> rates);

}  // namespace cnum
