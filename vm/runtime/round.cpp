#include "vm/runtime/round.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/base/error.h"
#include "backends/base/exact.h"
#include "vm/values/deferred.h"

namespace cnum {
namespace {

// Also the difference of two such numbers is exact in a cell.
bool is_countable(double number, Precision precision) {
  return number == std::floor(number) && 2 * std::abs(number) <= static_cast<double>(exact_limit(precision));
}

}  // namespace

bool Round::Assignment::operator==(const Assignment& other) const {
  const auto bits = [](double number) { return std::bit_cast<std::uint64_t>(number); };
  return shape == other.shape && precision == other.precision && boundary == other.boundary && inputs == other.inputs &&
         static_cast<const minivm::Graph&>(program) == other.program &&
         std::ranges::equal(program.parameters, other.program.parameters, {}, bits, bits);
}

std::vector<Round::Drift> Round::drifts_to(const Round& next) const {
  std::vector<Drift> drifts;
  for (std::size_t i = 0; i < std::min(assignments.size(), next.assignments.size()); ++i) {
    const minivm::Parameters& from = assignments[i].program.parameters;
    const minivm::Parameters& to = next.assignments[i].program.parameters;
    const Precision precision = assignments[i].precision;
    for (minivm::ParameterId id = 0; id < std::min(std::ssize(from), std::ssize(to)); ++id) {
      if (from[id] != to[id] && is_countable(from[id], precision) && is_countable(to[id], precision)) {
        drifts.push_back({i, id, to[id] - from[id]});
      }
    }
  }
  return drifts;
}

std::optional<Round> Round::after(std::int64_t rounds, std::span<const Drift> drifts) const {
  Round later = *this;
  for (const auto& [assignment, parameter, step] : drifts) {
    double& number = later.assignments[assignment].program.parameters[parameter];
    number += static_cast<double>(rounds) * step;
    if (!is_countable(number, assignments[assignment].precision)) return std::nullopt;
  }
  return later;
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
