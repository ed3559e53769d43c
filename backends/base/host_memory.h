#pragma once

#include <cstddef>
#include <utility>

#include "backends/base/shape.h"

namespace cnum {

// The machine's, or a container's share of it.
std::size_t physical_memory_bytes();

// A claim on the machine's memory, held beside each large buffer. Linux grants more than it has and kills the
// process later; counting claims turns that into an ordinary error at the statement that asked.
class MemoryClaim {
 public:
  // Throws Error, naming `purpose`, if the claims alive would then exceed the physical memory.
  MemoryClaim(std::size_t bytes, const Shape& purpose);
  MemoryClaim(MemoryClaim&& other) noexcept : bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryClaim& operator=(MemoryClaim&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MemoryClaim();

 private:
  std::size_t bytes_;
};

}  // namespace cnum
