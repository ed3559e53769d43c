// The states that delays look back on.
#pragma once

#include <deque>

#include "backends/interface/backend.h"

namespace cnum::numerics {

class Past {
 public:
  // Its arrays are by layer, and null for a layer that no delay reads.
  struct Snapshot {
    double time = 0;
    Arrays state;
    // The rates just before and after, which differ where the forcing jumps. With none, states are joined by lines.
    Arrays before;
    Arrays after;
  };

  std::size_t size() const { return snapshots_.size(); }
  const Snapshot& newest() const { return *snapshots_.back(); }

  // It takes the place of any that is no earlier.
  void add(Snapshot snapshot);
  void forget_before(double time);

  // Before the first snapshot, that one.
  ArrayPtr at(Backend& backend, int layer, double time, Precision precision) const;

 private:
  std::deque<std::shared_ptr<const Snapshot>> snapshots_;
};

}  // namespace cnum::numerics
