#pragma once

#include <string>

#include "vm/runtime/report.h"

namespace cnum {

// For people: what the statements that ran would cost on the machine, and the warnings.
std::string cost_table(const Report& report, const SimulatedMachine& machine);

}  // namespace cnum
