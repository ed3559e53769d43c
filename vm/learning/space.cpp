#include "vm/learning/space.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace cnum::learning {
namespace {

// Without bits=, weights are rounded to six decimals, which a person can read.
constexpr double kStepsInOne = 1e6;

}  // namespace

double Weights::norm() const {
  double squares = 0;
  for (const Matrix* matrix : {&z, &feedback, &control}) {
    for (const double entry : matrix->entries) squares += entry * entry;
  }
  return std::sqrt(squares);
}

Space::Space(Weights given, const Freedom& freedom)
    : fixed_(std::move(given)),
      steps_in_one_(freedom.bits ? std::ldexp(1, *freedom.bits) : kStepsInOne),
      bound_(std::floor(freedom.bound * steps_in_one_) / steps_in_one_) {
  if (freedom.z) set_free(&Weights::z, Symmetry::none, false);
  if (freedom.feedback) set_free(&Weights::feedback, freedom.symmetry, freedom.is_uncoupled);
  if (freedom.control) set_free(&Weights::control, freedom.symmetry, false);
}

void Space::set_free(Matrix Weights::*matrix, Symmetry symmetry, bool centre_only) {
  auto& [height, width, entries, unused] = fixed_.*matrix;
  std::ranges::fill(entries, 0);
  std::map<std::pair<Index, Index>, std::vector<Index>> by_place;
  for (Index entry = 0; entry < height * width; ++entry) {
    Index down = entry / width - height / 2;
    Index right = entry % width - width / 2;
    if (centre_only && (down != 0 || right != 0)) continue;
    if (symmetry != Symmetry::none) std::tie(down, right) = std::pair(std::abs(down), std::abs(right));
    if (symmetry == Symmetry::isotropic && down > right) std::swap(down, right);
    by_place[{down, right}].push_back(entry);
  }
  for (auto& [place, equals] : by_place) sets_.push_back({matrix, std::move(equals)});
}

Point Space::nearest(const Weights& weights) const {
  Point point;
  for (const auto& [matrix, entries] : sets_) {
    double sum = 0;
    for (const Index entry : entries) sum += (weights.*matrix).entries[entry];
    point.push_back(std::clamp(sum / static_cast<double>(entries.size()), -bound_, bound_));
  }
  return point;
}

Weights Space::at(const Point& point) const {
  Weights weights = fixed_;
  for (std::size_t i = 0; i < sets_.size(); ++i) {
    const double within = std::isnan(point[i]) ? 0 : std::clamp(point[i], -bound_, bound_);
    const double rounded = std::round(within * steps_in_one_) / steps_in_one_ + 0.0;  // The sum turns -0 into 0.
    for (const Index entry : sets_[i].entries) (weights.*sets_[i].matrix).entries[entry] = rounded;
  }
  return weights;
}

double Space::excess(const Point& point) const {
  double squares = 0;
  for (const double number : point) squares += std::pow(std::fmax(std::abs(number) - bound_, 0), 2);
  return squares;
}

}  // namespace cnum::learning
