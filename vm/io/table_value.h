// What the text of one field of a table is: a number, a value that is no number, or a name.
#pragma once

#include <cstdint>
#include <string_view>

#include "backends/base/array.h"

namespace cnum::io {

struct TableNumber {
  enum class Status : std::uint8_t { ok, too_large, not_a_number };

  Status status = Status::not_a_number;
  double value = 0;                 // Rounded once, to the precision asked for.
  char mark = 0;                    // The point or comma in it, if any.
  bool could_group = false;         // As in 1,234 or 12.500, where the mark might separate thousands.
  bool is_rounded_integer = false;  // It is written with digits alone, and `value` is another number.
};

// Takes a point or a comma as the decimal mark, and nan and inf in any case.
TableNumber parse_table_number(std::string_view text, Precision precision);

// Of any size.
bool is_number(std::string_view text);

// Whether `text` is a number, starts like one (5%, $3, 12 kg), or stands for a missing one (NA, #DIV/0!).
bool looks_like_value(std::string_view text);

// Whether `text` starts with what a spreadsheet puts in a cell that it could not compute.
bool starts_with_spreadsheet_error(std::string_view text);

}  // namespace cnum::io
