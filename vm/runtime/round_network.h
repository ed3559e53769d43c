#pragma once

#include "vm/runtime/round.h"

namespace cnum {

// A Round as discrete Dynamics. Its layers are the images that one round leaves for the next to read, and all others
// are only nodes of its program. A number that changes is a signal, which a table gives.
class RoundNetwork {
 public:
  // Nothing if there is no such network, or if it would be slower than the Maps. `registers` are the images at the
  // start, with null for any other value.
  static std::optional<RoundNetwork> of(const Round& round, std::span<const Round::Variable> variables,
                                        const Arrays& registers, Precision precision);

  struct Outcome {
    Arrays results;  // As Round::results.
    std::string_view path;
  };
  // Takes at least one round. `last` is the last of them, and `table` has each variable's value in each.
  Outcome run(Backend& backend, const Round& last, Arrays registers, std::int64_t rounds,
              std::span<const std::vector<double>> table) const;

 private:
  RoundNetwork() = default;

  Dynamics dynamics_;
  std::vector<std::size_t> layers_;  // The place of each among Round::changed.
};

}  // namespace cnum
