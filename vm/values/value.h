// What registers and the VM's stack hold.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "backends/base/array.h"
#include "backends/ir/minivm.h"
#include "backends/ir/taps.h"

namespace cnum {

struct Number {
  double value = 0;
  bool truth = false;   // 1 or 0 from a comparison: +1 or -1 where a gene or a picture takes it.
  bool single = false;  // Straight from an f32 cell, so it prints as 0.1 and not as 0.10000000149011612.
  bool counts = false;  // It counts cells, so it is not rounded on its way into one.
  Variable variable = 0;
};

struct Text {
  std::string text;
  bool from_command_line = false;  // Then it also serves as the number that it spells.
};

// A matrix literal stays on the host, in doubles, until it is used as an image. A table of no rows is one too, as
// no array is empty.
using MatrixPtr = std::shared_ptr<const Matrix>;

struct Image {
  ArrayPtr array;
  bool truth = false;
};

// An image that is not computed yet: a node of the Tracer. It lasts no longer than its statement.
struct Pending {
  minivm::NodeId node = 0;
  std::optional<Shape> shape;  // None while it is made of row(), col(), random() and numbers alone.
  bool truth = false;
  bool evolving = false;  // It depends on a network's state, time or noise, so it cannot be computed ahead of the run.
  bool varies = false;    // It has a slope by an unknown of the fit under way.
};

// The bytecode of an output function or of `dynamics`.
struct Formula {
  int routine = 0;
};

// std::monostate is a register that was never written.
using Value = std::variant<std::monostate, Number, Text, MatrixPtr, Image, Pending, Formula>;

inline bool is_unwritten(const Value& value) { return std::holds_alternative<std::monostate>(value); }
// Whether a register still holds what it did. Images are compared by identity.
bool is_unchanged(const Value& before, const Value& now);

std::optional<double> number_in(const Value& value);
bool is_image(const Value& value);
bool is_truth(const Value& value);
std::optional<Shape> shape_of(const Value& value);

inline Number entry_of(const Matrix& matrix, Index index) {
  return {.value = matrix.entries[index], .variable = matrix.first_variable != 0 ? matrix.first_variable + index : 0};
}

// A register of this name holds that number until it is written.
inline constexpr std::string_view kPi = "pi";

// Throws Error if this is the shape of a table with no rows.
void check_has_rows(const Shape& shape);

// Like common_shape(), where either may be unknown. Throws Error, with both, if they do not fit.
std::optional<Shape> joint_shape(const std::optional<Shape>& a, const std::optional<Shape>& b);

// As joint_shape(), but the images of a batch may also meet one image with their channels, or one channel each.
std::optional<Shape> broadcast_shape(const std::optional<Shape>& a, const std::optional<Shape>& b);

// For messages: `3`, `the text "a"`, `an image of 2 x 3`.
std::string describe(const Value& value);

// Whether a number is true. Throws Error for anything else.
bool condition_of(const Value& value);

// A finite decimal number with an optional sign, and nothing else.
std::optional<double> parse_number(std::string_view text);

// The shortest text that reads back to the number; whole ones have no point.
std::string to_string(const Number& number);

}  // namespace cnum
