#pragma once

#include "vm/runtime/round.h"

namespace cnum {

// A Round as discrete Dynamics. Its layers are the images that one round leaves for the next to read, and all others
// are only nodes of its program. A number that drifts is a layer too, which counts.
class RoundNetwork {
 public:
  // Nothing if there is no such network, or if it would be slower than the Maps. `registers` are the images at the
  // start, with null for any other value.
  static std::optional<RoundNetwork> of(const Round& round, std::span<const Round::Drift> drifts,
                                        const Arrays& registers, Precision precision);

  struct Outcome {
    Arrays results;  // As Round::results.
    std::string_view path;
  };
  // Takes at least one round. `last` is the last of them.
  Outcome run(Backend& backend, const Round& last, Arrays registers, std::int64_t rounds) const;

 private:
  RoundNetwork() = default;

  Dynamics dynamics_;
  std::vector<std::size_t> layers_;  // The place of each among Round::changed.
  std::vector<double> counts_;       // The start of each layer after those.
};

}  // namespace cnum
