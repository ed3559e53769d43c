#include "vm/runtime/round.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/base/error.h"
#include "backends/base/exact.h"
#include "vm/values/deferred.h"

namespace cnum {

std::optional<std::vector<Round::Variable>> Round::changes_in(const Round& later) const {
  const auto form_of = [](const Assignment& own) {
    return std::tie(own.shape, own.precision, own.boundary, own.inputs, static_cast<const minivm::Graph&>(own.program));
  };
  if (changed != later.changed || results != later.results ||
      !std::ranges::equal(assignments, later.assignments, {}, form_of, form_of))
    return std::nullopt;
  std::vector<Variable> variables;
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    if (assignments[i].program.parameters.size() != later.assignments[i].program.parameters.size()) return std::nullopt;
    for (Variable variable{i}; variable.parameter < std::ssize(assignments[i].program.parameters);
         ++variable.parameter) {
      if (std::bit_cast<std::uint64_t>(number(variable)) != std::bit_cast<std::uint64_t>(later.number(variable)))
        variables.push_back(variable);
    }
  }
  return variables;
}

std::vector<bool> Round::needed_for(std::span<const Source> wanted) const {
  std::vector<bool> needed(assignments.size());
  const auto mark = [&](std::span<const Source> sources) {
    for (const Source& source : sources) {
      if (source.assignment) needed[*source.assignment] = true;
    }
  };
  mark(wanted);
  for (std::size_t i = assignments.size(); i-- > 0;) {
    if (needed[i]) mark(assignments[i].inputs);
  }
  return needed;
}

Arrays Round::compute(Backend& backend, const Arrays& registers, std::span<const Source> wanted) const {
  const std::vector<bool> needed = needed_for(wanted);
  std::vector<int> readers(assignments.size());
  const auto count = [&](std::span<const Source> sources) {
    for (const Source& source : sources) {
      if (source.assignment) ++readers[*source.assignment];
    }
  };
  count(wanted);
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    if (needed[i]) count(assignments[i].inputs);
  }

  Arrays made(assignments.size());
  const auto take = [&](std::span<const Source> sources) {
    Arrays arrays;
    for (const auto& [reg, assignment, array] : sources) {
      arrays.push_back(reg ? realised(registers[*reg]) : assignment ? made[*assignment] : array);
      if (!arrays.back()) throw Error("an image that changes from round to round is not known yet");
      if (assignment && --readers[*assignment] == 0) made[*assignment].reset();
    }
    return arrays;
  };
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    const auto& [shape, precision, program, boundary, inputs] = assignments[i];
    if (needed[i]) made[i] = backend.map({shape, precision, program, take(inputs), boundary});
  }
  return take(wanted);
}

}  // namespace cnum
