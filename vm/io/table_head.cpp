#include "vm/io/table_head.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "backends/base/error.h"
#include "vm/io/table_value.h"

namespace cnum::io {
namespace {

// It could not be a mistyped or missing number either.
bool is_name(std::string_view text) { return !text.empty() && !looks_like_value(text); }

// As pandas names columns that have no names.
bool counts_from_zero(const TableRow& row) {
  std::size_t column = 0;
  return row.fields.size() > 1 &&
         std::ranges::all_of(row.fields, [&](std::string_view field) { return field == std::to_string(column++); });
}

}  // namespace

bool TableHead::take(const TableRow& row, bool is_below_comment) {
  if (has_names_ == false || !holds_names(row, is_below_comment)) return false;
  if (!names_ || row.fields.size() >= names_->fields.size()) names_ = row;
  ++lines_;
  return true;
}

bool TableHead::holds_names(const TableRow& row, bool is_below_comment) {
  const std::span<const std::string_view> fields = row.fields;
  // Below names in several lines, pandas gives the name of its index a line of its own.
  if (labels_ > 0) return fields.front().empty() || (lines_ > 1 && fields.size() == labels_ && is_name(fields[0]));

  const bool has_text = std::ranges::any_of(fields, is_name);
  if (fields.front().empty() && (!names_ || (has_text && fields.size() > names_->fields.size()))) {
    labels_ = std::ranges::find_if_not(fields, &std::string_view::empty) - fields.begin();
    return true;
  }
  if (names_ && names_->text.starts_with('"') && row.text.starts_with('"') &&
      fields.size() == names_->fields.size() + 1 && std::ranges::none_of(fields.subspan(1), is_name)) {
    labels_ = 1;
    names_labels_ = false;
    return false;
  }
  if (!names_ && has_names_) return true;
  if (!names_ && !is_below_comment && counts_from_zero(row)) {
    throw Error(fmt::format(
        "line {} counts 0, 1, ..., so it could be the names that pandas gives, or values; say header=yes or header=no",
        row.line));
  }
  return has_text && std::ranges::none_of(fields, is_number);
}

}  // namespace cnum::io
