#include "vm/instructions/seeds.h"

#include "backends/base/random.h"

namespace cnum {
namespace {

// Far above the streams of a gene's mismatch.
constexpr std::uint64_t kAutomaticStream = std::uint64_t{1} << 63;
constexpr int kSeedBitsOfAFrame = 24;

}  // namespace

Seeds::Seeds(std::optional<std::uint64_t> chosen) : stream_(chosen ? kAutomaticStream + 1 + *chosen : 0) {}

std::uint64_t Seeds::key_of(std::uint64_t given) { return random_key(given, 0); }

std::uint64_t Seeds::key_of_network(std::uint64_t given) { return random_key(given, kAutomaticStream - 1); }

std::uint64_t Seeds::next_key() { return random_key(++taken_, stream_); }

void Seeds::avoid_given_seeds() {
  if (stream_ == 0) stream_ = kAutomaticStream;
}

Seeds Seeds::of_frame(Index index) const {
  const auto number = static_cast<std::uint64_t>(index) + 1;
  Seeds frame = *this;
  if (stream_ == 0 && loops_ == 0) {
    // Scripts with no seed rely on these numbers, which leave room for one loop only.
    frame.taken_ += number << kSeedBitsOfAFrame;
  } else {
    frame.stream_ = split_mix(split_mix(split_mix(stream_, taken_), loops_), number);
  }
  frame.leave_frames();
  return frame;
}

}  // namespace cnum
