#pragma once

#include <memory>

#include "backends/interface/backend.h"
#include "backends/sim/machine.h"

namespace cnum {

// Says what each operation would cost on `machine`. Results come from `host`, unless it `executes` the machine's
// programs on every PE, which is slow. Then `seed` picks the noise of analogue registers.
std::unique_ptr<Backend> make_sim_backend(std::unique_ptr<Backend> host, std::unique_ptr<sim::Machine> machine,
                                          bool executes = false, std::uint64_t seed = 0);

// An array with no cells, for programs that only count. It reads as zeros.
ArrayPtr hollow_array(const Shape& shape, Precision precision = Precision::f32);

}  // namespace cnum
