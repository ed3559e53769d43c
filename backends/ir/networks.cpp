#include "backends/ir/networks.h"

#include "backends/base/random.h"

namespace cnum {

std::uint64_t Mismatch::key(Part part, const Tap& tap) const {
  constexpr int kPlaces = 2 * minivm::kMaxMargin + 1;
  const int place = (tap.down + minivm::kMaxMargin) * kPlaces + tap.right + minivm::kMaxMargin;
  return random_key(seed, 1 + 3 * place + static_cast<int>(part));  // Stream 0 is RANDOM's.
}

}  // namespace cnum
