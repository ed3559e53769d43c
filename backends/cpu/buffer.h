#pragma once

#include <cstddef>
#include <memory>

#include "backends/base/shape.h"

namespace cnum::cpu {

struct Allocation;

// Uninitialised memory, aligned to kMaxVectorBytes. A vector before it and a group after it may be read, so that
// kernels need no partial ones. A freed buffer waits in a bounded pool, which spares a loop its page faults.
class Buffer {
 public:
  // Throws Error, naming `purpose`, if the memory is not there even with the pool emptied.
  Buffer(std::size_t bytes, const Shape& purpose);

  template <class Cell>
  Cell* cells() const {
    return static_cast<Cell*>(first_);
  }
  std::size_t bytes() const { return bytes_; }

 private:
  struct ReturnToPool {
    void operator()(Allocation* allocation) const;
  };

  std::unique_ptr<Allocation, ReturnToPool> allocation_;
  void* first_;
  std::size_t bytes_;
};

}  // namespace cnum::cpu
