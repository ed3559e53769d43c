#pragma once

#include <string>

#include "vm/values/tracer.h"

namespace cnum {

inline constexpr Index kMostPrintedCells = 1024;

// "[1 2; 3 4]". `single` is as in Number.
std::string matrix_literal(const Matrix& matrix, bool single = false);

// What PRINT shows. An image is a matrix literal for each channel, or past kMostPrintedCells its shape and range.
std::string printed(const Value& value, Tracer& tracer);

// What follows the colon in "{value:04}" or "{value:.2}".
struct Format {
  int width = 0;  // Negative: padded with zeros, not spaces.
  int decimals = -1;
  bool has_exponent = false;
};

std::string printed(const Value& value, const Format& format, Tracer& tracer);

}  // namespace cnum
