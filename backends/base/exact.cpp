#include "backends/base/exact.h"

#include <cmath>

#include "backends/base/error.h"

namespace cnum {
namespace {

std::string digits_of(long double whole) {
  const std::string text = std::to_string(whole);
  return text.substr(0, text.find_first_of(".,"));
}

}  // namespace

std::string why_inexact(bool fits_f64) {
  return fits_f64 ? "cannot be held exactly in f32; use --precision f64"
                  : "cannot be held exactly, as it is beyond 2^53, where even --precision f64 skips whole numbers";
}

void check_exact(Precision precision, long double whole, std::string_view subject) {
  const auto wide = static_cast<double>(whole);
  if (round_to(precision, wide) == whole) return;
  throw Error(std::string(subject) + " " + digits_of(whole) + " " + why_inexact(wide == whole));
}

void check_unrounded(Precision precision, double largest, std::string_view subject) {
  const auto reaches = [&](Precision own) { return std::abs(largest) >= static_cast<double>(exact_limit(own)); };
  if (!reaches(precision)) return;
  throw Error(std::string(subject) + " reaches " + digits_of(largest) + ", and may have been rounded: " +
              (reaches(Precision::f64) ? "even --precision f64 skips whole numbers beyond 2^53"
                                       : "f32 skips whole numbers beyond 2^24; use --precision f64"));
}

void check_places(Precision precision, Index count, std::string_view lines) {
  if (count - 1 <= exact_limit(precision)) return;
  throw Error("the image has " + std::to_string(count) + " " + std::string(lines) +
              ", more than f32 can number; use --precision f64");
}

}  // namespace cnum
