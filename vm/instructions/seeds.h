// Which numbers each RANDOM, or statement with random(), gets. A seed names many independent streams, and `seed=`
// always takes stream 0. Calls that give none count 1, 2, 3, ..., in a stream of their own wherever they could meet a
// seed that is given.
#pragma once

#include <cstdint>
#include <optional>

#include "backends/base/shape.h"

namespace cnum {

class Seeds {
 public:
  Seeds() = default;
  // `chosen` is from --seed.
  explicit Seeds(std::optional<std::uint64_t> chosen);

  static std::uint64_t key_of(std::uint64_t given);
  // For seed= on dynamics. No other call has that key.
  static std::uint64_t key_of_network(std::uint64_t given);
  std::uint64_t next_key();

  // For good, as the images of this script outlast it.
  void avoid_given_seeds();

  // Those of one frame of a loop with split=frame, which cannot know how many the other frames take.
  Seeds of_frame(Index index) const;
  // After such a loop has taken any, so that the next one gets others.
  void leave_frames() { ++loops_; }

  bool operator==(const Seeds&) const = default;

 private:
  std::uint64_t stream_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t loops_ = 0;
};

}  // namespace cnum
