#include "vm/io/table_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "backends/base/exact.h"

namespace cnum::io {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool could_group(std::string_view text, std::size_t mark) {
  const std::string_view before = text.substr(0, mark).substr(text.starts_with('-') ? 1 : 0);
  const std::string_view after = text.substr(mark + 1);
  return after.size() == 3 && std::ranges::all_of(after, is_digit) && !before.empty() && before.size() <= 3 &&
         !before.starts_with('0');
}

bool is_other_integer(std::string_view text, double value) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return std::ranges::all_of(text, is_digit) &&
         text.substr(text.find_first_not_of('0')) != fmt::format("{:.0f}", std::abs(value));
}

template <class Cell>
TableNumber parse_with_point(std::string_view text) {
  Cell cell = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), cell);
  if (error == std::errc::invalid_argument || end != text.end()) return {};
  if (error == std::errc()) return {TableNumber::Status::ok, cell};
  // Out of range may also mean too near zero, which is only rounding.
  long double wide = HUGE_VALL;
  std::from_chars(text.begin(), text.end(), wide);
  return {std::abs(wide) < 1 ? TableNumber::Status::ok : TableNumber::Status::too_large, 0};
}

}  // namespace

TableNumber parse_table_number(std::string_view text, Precision precision) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  constexpr std::string_view kMinusSign = "\u2212";  // As spreadsheets in Nordic languages write it.
  std::string plain;
  if (text.starts_with(kMinusSign)) text = plain.assign(text).replace(0, kMinusSign.size(), "-");
  const std::size_t at = std::ranges::find_if(text, [](char c) { return c == '.' || c == ','; }) - text.begin();
  const char mark = at < text.size() ? text[at] : '\0';
  std::string with_point;
  if (mark == ',') text = with_point.assign(text).replace(at, 1, ".");
  TableNumber number = with_cell_type(precision, [&]<class Cell>(Cell) { return parse_with_point<Cell>(text); });
  number.mark = mark;
  number.could_group = mark != '\0' && could_group(text, at);
  number.is_rounded_integer =
      std::abs(number.value) >= static_cast<double>(exact_limit(precision)) && is_other_integer(text, number.value);
  return number;
}

bool is_number(std::string_view text) {
  return parse_table_number(text, Precision::f64).status != TableNumber::Status::not_a_number;
}

bool looks_like_value(std::string_view text) {
  constexpr std::array<std::string_view, 11> kMissing{"NA",   "N/A",  "n/a",   "null",  "NULL", "None",
                                                      "TRUE", "True", "FALSE", "False", "-"};
  // Signs, brackets and currencies, with the bytes of the minus sign, the euro and the pound in UTF-8.
  constexpr std::string_view kBeforeDigits = "+-.,(<> $\u2212\u20AC\u00A3";
  const std::size_t first_digit = text.find_first_of(kDigits);
  return (first_digit != std::string_view::npos && first_digit == text.find_first_not_of(kBeforeDigits)) ||
         is_number(text) || std::ranges::count(kMissing, text) > 0 || starts_with_spreadsheet_error(text);
}

bool starts_with_spreadsheet_error(std::string_view text) {
  if (!text.starts_with('#')) return false;
  const std::string_view word = text.substr(1, text.find_first_of(",;\t \r\n") - 1);
  const bool capitals = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?") == std::string_view::npos;
  return capitals && (word == "N/A" || word == "NV" || word.ends_with('!') || word.ends_with('?'));
}

}  // namespace cnum::io
