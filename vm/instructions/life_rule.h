#pragma once

#include "vm/values/tracer.h"

namespace cnum {

// lifeRule(rule, alive, neighbours), where the rule is "B3/S23", in either order and any case, or "23/3".
Value life_rule(Tracer& tracer, std::span<const Value> operands);

}  // namespace cnum
