// One round of a loop of assignments, as the Maps that it asks of the back end.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/interface/backend.h"

namespace cnum {

struct Round {
  // Where an image comes from. Just one of these is set.
  struct Source {
    std::optional<std::size_t> reg;         // It is what this register held when the round began.
    std::optional<std::size_t> assignment;  // An earlier one made it.
    ArrayPtr array;                         // No register holds it, as with the mask of a `where` around the loop.

    bool operator==(const Source&) const = default;
  };

  struct Assignment {
    Shape shape;
    Precision precision = Precision::f32;
    minivm::Program program;
    Boundary boundary;
    std::vector<Source> inputs;

    // Numbers are compared by their bits.
    bool operator==(const Assignment& other) const;
  };

  // A whole number in an assignment that changes by the same in each round, as the loop's counter does.
  struct Drift {
    std::size_t assignment = 0;
    minivm::ParameterId parameter = 0;
    double step = 0;
  };

  // The whole numbers in which the next round differs.
  std::vector<Drift> drifts_to(const Round& next) const;
  // As it is so many rounds later. Nothing if a cell could not have counted that far.
  std::optional<Round> after(std::int64_t rounds, std::span<const Drift> drifts) const;

  // Marks the assignments that `wanted` come from, directly or not.
  std::vector<bool> needed_for(std::span<const Source> wanted) const;
  // Computes `wanted` by one Map for each such assignment. Throws Error if it needs one of `registers` that is null.
  Arrays compute(Backend& backend, const Arrays& registers, std::span<const Source> wanted) const;

  bool operator==(const Round&) const = default;

  std::vector<Assignment> assignments;
  std::vector<std::size_t> changed;  // The registers that it leaves another image in,
  std::vector<Source> results;       // and those images.
};

}  // namespace cnum
