#include "backends/cpu/buffer.h"

#include <sys/mman.h>

#include <cstdlib>
#include <mutex>
#include <string>
#include <vector>

#include "backends/base/error.h"
#include "backends/base/host_memory.h"
#include "backends/cpu/geometry.h"

namespace cnum::cpu {

struct Allocation {
  static constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

  Allocation(std::size_t size, const Shape& purpose) : bytes(size), claim(size, purpose) {
    const bool huge = bytes >= kHugePageBytes;
    if (posix_memalign(&memory, huge ? kHugePageBytes : kMaxVectorBytes, bytes) != 0) {
      throw Error("out of memory: an image of " + to_string(purpose) + " needs " + std::to_string(bytes >> 20) +
                  " MiB, which the system refused");
    }
#ifdef MADV_HUGEPAGE
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { std::free(memory); }

  std::size_t bytes;
  MemoryClaim claim;
  void* memory = nullptr;
};

namespace {

class Pool {
 public:
  // Never destroyed, since a static array may be freed at any time during exit.
  static Pool& instance() {
    static Pool& pool = *new Pool;
    return pool;
  }

  std::unique_ptr<Allocation> take(std::size_t bytes, const Shape& purpose) {
    const std::lock_guard lock(mutex_);
    for (auto idle = idle_.end(); idle != idle_.begin();) {
      if ((*--idle)->bytes == bytes) return remove(idle);
    }
    try {
      return std::make_unique<Allocation>(bytes, purpose);
    } catch (const Error&) {
      while (!idle_.empty()) remove(idle_.begin());
      return std::make_unique<Allocation>(bytes, purpose);
    }
  }

  void put(std::unique_ptr<Allocation> allocation) {
    if (allocation->bytes > kMaxIdleBytes) return;
    const std::lock_guard lock(mutex_);
    while (idle_.size() == kMaxIdleCount || idle_bytes_ + allocation->bytes > kMaxIdleBytes) remove(idle_.begin());
    idle_bytes_ += allocation->bytes;
    idle_.push_back(std::move(allocation));
  }

 private:
  using Allocations = std::vector<std::unique_ptr<Allocation>>;

  static constexpr std::size_t kMaxIdleBytes = std::size_t{256} << 20;
  static constexpr std::size_t kMaxIdleCount = 2048;

  Pool() { idle_.reserve(kMaxIdleCount); }  // So that put() cannot throw.

  std::unique_ptr<Allocation> remove(Allocations::iterator idle) {
    std::unique_ptr<Allocation> allocation = std::move(*idle);
    idle_.erase(idle);
    idle_bytes_ -= allocation->bytes;
    return allocation;
  }

  std::mutex mutex_;
  Allocations idle_;  // The oldest first.
  std::size_t idle_bytes_ = 0;
};

}  // namespace

Buffer::Buffer(std::size_t bytes, const Shape& purpose)
    : allocation_(Pool::instance().take(bytes + (2 + kGroupRows * kGroupVectors) * kMaxVectorBytes, purpose).release()),
      first_(static_cast<std::byte*>(allocation_->memory) + kMaxVectorBytes),
      bytes_(bytes) {}

void Buffer::ReturnToPool::operator()(Allocation* allocation) const {
  Pool::instance().put(std::unique_ptr<Allocation>(allocation));
}

}  // namespace cnum::cpu
