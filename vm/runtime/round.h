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
  };

  // A number of an assignment that changes from round to round, as a counter or the key of random() does.
  struct Variable {
    std::size_t assignment = 0;
    minivm::ParameterId parameter = 0;

    auto operator<=>(const Variable&) const = default;
  };

  // The numbers in which a later round differs; nothing if it differs in more than numbers.
  std::optional<std::vector<Variable>> changes_in(const Round& later) const;
  double number(const Variable& variable) const {
    return assignments[variable.assignment].program.parameters[variable.parameter];
  }

  // Marks the assignments that `wanted` come from, directly or not.
  std::vector<bool> needed_for(std::span<const Source> wanted) const;
  // Computes `wanted` by one Map for each such assignment. Throws Error if it needs one of `registers` that is null.
  Arrays compute(Backend& backend, const Arrays& registers, std::span<const Source> wanted) const;

  std::vector<Assignment> assignments;
  std::vector<std::size_t> changed;  // The registers that it leaves another image in,
  std::vector<Source> results;       // and those images.
};

}  // namespace cnum
