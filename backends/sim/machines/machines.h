// The machines that --machine can name.
#pragma once

#include <memory>
#include <span>

#include "backends/sim/machine.h"

namespace cnum::sim {

// From NAME:SIZE,CONSTANT=VALUE,... where the name is built in, or a file's. Throws Error, saying what would fit.
std::unique_ptr<Machine> make_machine(std::string_view text);

// The same machine with one PE and no limit of memory, against which speed-up is measured.
std::unique_ptr<Machine> sequential(const Machine& machine);

// Each is in the file of its name.
std::unique_ptr<Machine> with_hap_methods(Specification specification);
std::unique_ptr<Machine> with_glitch_methods(Specification specification);
std::unique_ptr<Machine> with_torus_methods(Specification specification);

// The mean length in hops of a butterfly's edge on a torus with these sides, each a power of two.
double mean_dilation(std::span<const Index> sides);

}  // namespace cnum::sim
