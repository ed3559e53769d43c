#include "backends/base/host_memory.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <string>

#include "backends/base/container.h"
#include "backends/base/error.h"

namespace cnum {
namespace {

std::atomic<std::size_t> claimed_bytes{0};

std::string mebibytes(std::size_t bytes) { return std::to_string(bytes >> 20) + " MiB"; }

}  // namespace

std::size_t physical_memory_bytes() {
  static const auto bytes = static_cast<std::size_t>(
      std::min(static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE)), memory_limit_bytes()));
  return bytes;
}

MemoryClaim::MemoryClaim(std::size_t bytes, const Shape& purpose) : bytes_(bytes) {
  const std::size_t physical = physical_memory_bytes();
  const std::size_t before = claimed_bytes.fetch_add(bytes);
  if (before + bytes <= physical) return;
  claimed_bytes -= bytes;
  throw Error("out of memory: an image of " + to_string(purpose) + " needs " + mebibytes(bytes) +
              ", and this machine has " + mebibytes(physical) + " with " + mebibytes(before) + " in use");
}

MemoryClaim::~MemoryClaim() { claimed_bytes -= bytes_; }

}  // namespace cnum
