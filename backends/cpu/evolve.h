#pragma once

#include <memory>

#include "backends/cpu/network.h"
#include "backends/cpu/part_run.h"

namespace cnum::cpu {

class NetworkRun : public PartRun {
 public:
  // The first layer as it is now. The next call may overwrite its array.
  virtual const Field& state() const = 0;
};

// Steps the network in passes over its tiles. Between passes the states are whole arrays.
std::unique_ptr<NetworkRun> evolve(Context& context, Network network);

}  // namespace cnum::cpu
