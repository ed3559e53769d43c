#include "vm/instructions/boundaries.h"

namespace cnum {

const std::array<Parameter, 5>& boundary_options() {
  static const std::array<Parameter, 5> options = [] {
    std::array<Parameter, 5> all;
    all.fill({.type = Type::number,
              .help = "In place of boundary= on that side.",
              .words = {Boundary::kWords.begin(), Boundary::kWords.end()}});
    for (std::size_t side = 0; side < Sides::kNames.size(); ++side) all[side].name = Sides::kNames[side];
    all.back().name = "boundary";
    all.back().help = "Outside the image: that value, a mirror, the edge repeated, or the far side.";
    all.back().fallback = 0;
    return all;
  }();
  return options;
}

std::vector<Parameter> with_boundary_options(std::vector<Parameter> own) {
  own.push_back(boundary_options().back());
  own.insert(own.end(), boundary_options().begin(), boundary_options().end() - 1);
  return own;
}

Boundary boundary_of(std::size_t option, const Value& value) {
  const Parameter& parameter = boundary_options()[option];
  check_value(parameter, value);
  if (const std::optional<double> number = number_in(value)) return {Boundary::Kind::fixed, *number};
  const auto* word = std::ranges::find(Boundary::kWords, word_for(parameter, std::get<Text>(value).text));
  return {static_cast<Boundary::Kind>(word - Boundary::kWords.begin() + 1)};
}

BoundaryOptions boundary_of(const Call& call) {
  BoundaryOptions own;
  for (std::size_t option = 0; option < own.given.size(); ++option) {
    if (const Value* value = call.find(boundary_options()[option].name))
      own.given[option] = boundary_of(option, *value);
  }
  return call.context().imposed_boundary().over(own);
}

}  // namespace cnum
