// An instruction is declared once. The compiler matches and checks a statement against the declaration, the VM checks
// what was not known until the run, and the disassembler and the help print it.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vm/values/value.h"

namespace cnum {

enum class Type : std::uint8_t {
  anything,
  image,    // Or a number, which stands for a constant one.
  weights,  // A matrix with odd sides, or a number for 1 x 1.
  number,   // Finite, and within the parameter's range.
  whole,    // Likewise.
  word,     // One of the parameter's words, and nothing else.
  text,
  file,         // Text that may go without quotes.
  label,        // Likewise, and a name is then itself and no register.
  destination,  // A register that the instruction writes.
  changed,      // A register with an image, which the instruction reads and then writes.
  table,        // A file, or a register that is read and then written, and may be unwritten.
};

enum class Presence : std::uint8_t {
  required,
  optional,  // As every option is.
  repeated,  // Any number of times; for one operand, where none is optional.
  hidden,    // Supplied by the compiler.
};

struct Range {
  double least = std::numeric_limits<double>::lowest();
  double most = std::numeric_limits<double>::max();
};

inline constexpr Range kPositive{.least = std::numeric_limits<double>::denorm_min()};
inline constexpr Range kNotNegative{.least = 0};
inline constexpr Range kCount{0, 0x1p53};  // Where doubles hold every whole number.

struct Parameter {
  std::string_view name;
  Type type = Type::anything;
  std::string_view help;
  Presence presence = Presence::required;
  Range range;
  std::vector<std::string_view> words;  // Also accepted, in any case. For Type::word the first is the default.
  std::optional<double> fallback;       // The number where none is given.
  // Whether a gradient goes through it. In an instruction that has one, images do by default, and numbers do not.
  std::optional<bool> has_slope;
};

class Call;
class Foresight;

struct Instruction {
  std::string_view name;
  std::string_view summary;
  std::vector<Parameter> operands;
  std::vector<Parameter> options;  // One that has an operand's name is the same thing, and the operand wins.
  std::string_view example;
  void (*run)(Call&) = nullptr;
  // Before the run, with only the literal inputs: throws the Error that a call is bound to. With none, an instruction
  // is taken to read each file that it is given.
  void (*foresee)(const Call&, Foresight&) = nullptr;
  // If so, it runs on the tape in a fit, and does all its work on values that vary through the tracer and back end.
  bool has_gradient = false;

  // The first operand or option of that name, which must exist.
  const Parameter& parameter(std::string_view parameter_name) const;
};

// The parameter's own spelling of `text`, if that is one of its words.
std::optional<std::string_view> word_for(const Parameter& parameter, std::string_view text);

// What fits, as in "a number of at least 0, or settle".
std::string expectation(const Parameter& parameter);

// Throws Error, saying what would fit, unless `value` does.
void check_value(const Parameter& parameter, const Value& value);

// The operand's name in capitals.
std::string placeholder(const Parameter& operand);

// "NEW OUT HEIGHT WIDTH", with `name` for the instruction's.
std::string usage(const Instruction& instruction, std::string_view name);

}  // namespace cnum
