// How the rates of dynamics depend on time and on white noise. Both reach the back end as parameters that vary.
#pragma once

#include <optional>

#include "backends/ir/networks.h"

namespace cnum::numerics {

// The two keys of draws.h, from 64 random bits. The second leaves room for the number of a block of cells.
inline std::array<double, 2> keys_from(std::uint64_t bits) {
  return {static_cast<double>(bits & 0xff'ffff), static_cast<double>(bits >> 42)};
}

// Times are counted from the run's start.
struct Forcing {
  struct WhiteNoise {
    std::uint64_t key = 0;
    minivm::ParameterId first = 0;  // Of three: the keys of a step's normal numbers, and their factor.
  };

  // The last time before a jump, and the first after it.
  struct Jump {
    double before = 0;
    double after = 0;
  };

  double start = 0;
  minivm::Program of_time;  // Its input is time(), and its results are the parameters `timed`.
  std::vector<minivm::ParameterId> timed;
  std::vector<WhiteNoise> noises;
  bool is_linear = true;    // Whether the noise is only scaled and added, as white noise must be.
  bool is_additive = true;  // Whether its scale does not depend on the state.

  // `timed`, and then those of the noises.
  std::vector<minivm::ParameterId> parameters() const;
  // Their values, in a step of the length h. If that is 0, so is the noise.
  void write(double time, const Instant& instant, double h, std::span<double> values) const;

  // The first between those times, as far as so many looks can tell.
  std::optional<Jump> first_jump(double from, double to, std::int64_t looks) const;
  // The time from which on it hardly changes until `end`.
  double steady_from(double end) const;
};

}  // namespace cnum::numerics
