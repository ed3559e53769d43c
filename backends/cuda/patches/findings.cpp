#include "backends/cuda/patches/findings.h"

#include <bit>

#include "backends/cuda/jit/text/frame.h"

namespace cnum::cuda {

Findings::Findings(Memory& memory, int layers)
    : device_(memory.device()),
      keys_(kLayerKeys + 2 * layers),
      buffer_(memory.allocate(keys_.size() * sizeof(std::uint64_t))) {
  device_.clear(buffer_.get(), keys_.size() * sizeof(std::uint64_t));
}

double Findings::speed() { return number_at(kSpeedKey); }

Extremes Findings::extremes(int layer) {
  return {-number_at(kLayerKeys + 2 * layer), number_at(kLayerKeys + 2 * layer + 1)};
}

double Findings::number_at(int place) {
  if (buffer_) {
    device_.copy({Transfer::Way::to_host, keys_.data(), buffer_.get(), keys_.size() * sizeof(std::uint64_t)});
    buffer_.reset();
  }
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  const std::uint64_t key = keys_[place];
  return std::bit_cast<double>((key & kSign) != 0 ? key ^ kSign : ~key);
}

}  // namespace cnum::cuda
