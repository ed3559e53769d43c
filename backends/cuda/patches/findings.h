// What a generated kernel has found out about the state that it leaves.
#pragma once

#include <vector>

#include "backends/cuda/memory.h"

namespace cnum::cuda {

// The first question waits for the launch, and reads the answers to all.
class Findings {
 public:
  Findings(Memory& memory, int layers);

  unsigned long long* words() const { return static_cast<unsigned long long*>(buffer_.get()); }

  // Each is NaN if any cell is.
  double speed();
  Extremes extremes(int layer);

 private:
  double number_at(int place);

  Device& device_;
  std::vector<std::uint64_t> keys_;
  Buffer buffer_;  // Null once it has been read.
};

}  // namespace cnum::cuda
