#pragma once

#include <memory>

#include "backends/cpu/network.h"
#include "vm/core/backend.h"

namespace cnum::cpu {

// Steps the network in passes over its tiles. Between passes the states are whole arrays.
std::unique_ptr<Evolution> evolve(Machine& machine, Network network);

}  // namespace cnum::cpu
