#include "vm/io/table_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/error.h"
#include "vm/io/table_value.h"

namespace cnum::io {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

}  // namespace

bool TableRows::is_at_comment() const {
  if (!rest_.starts_with('#') || starts_with_spreadsheet_error(rest_)) return false;
  const std::string_view line(rest_.begin(), std::ranges::find_if(rest_, is_line_end));
  return !has_labels_ || separator_ == kBlanks || line.find(separator_) == std::string_view::npos;
}

bool TableRows::next(TableRow& row) {
  for (skip_padding(); is_at_comment(); skip_padding()) {
    has_skipped_comment_ = true;
    rest_ = {std::ranges::find_if(rest_, is_line_end), rest_.end()};
    skip_line_end();
  }
  if (rest_.empty()) return false;

  const char* start = rest_.data();
  row.line = line_;
  row.fields.clear();
  while (!rest_.empty() && !is_line_end(rest_.front())) {
    row.fields.push_back(take_field());
    if (rest_.starts_with(separator_)) rest_.remove_prefix(1);
    skip_padding();
  }
  while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
  row.text = {start, rest_.data()};
  skip_line_end();
  return true;
}

std::string_view TableRows::take_field() {
  std::size_t quoted = 0;  // The length of the part in quotes. Two quotes together stand for one.
  while (rest_.substr(quoted).starts_with('"')) {
    const std::size_t close = rest_.find('"', quoted + 1);
    if (close == std::string_view::npos) throw Error(fmt::format("line {}: a quote is never closed", line_));
    quoted = close + 1;
  }
  line_ += std::ranges::count(rest_.substr(0, quoted), '\n');

  const char* end = std::find_if(rest_.begin() + quoted, rest_.end(), [this](char c) {
    return c == separator_ || is_line_end(c) || (separator_ == kBlanks && is_blank(c));
  });
  std::string_view field(rest_.begin(), end);
  rest_.remove_prefix(field.size());
  while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
  if (quoted == 0 || quoted < field.size()) return field;

  field = field.substr(1, quoted - 2);
  while (!field.empty() && is_blank(field.front())) field.remove_prefix(1);
  while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
  return field;
}

void TableRows::skip_padding() {
  while (rest_.starts_with(' ') || (rest_.starts_with('\t') && separator_ != '\t')) rest_.remove_prefix(1);
}

// CR CR LF is what Python's csv module writes on Windows to a file opened as text.
void TableRows::skip_line_end() {
  const std::size_t length = rest_.starts_with("\r\r\n") ? 3 : rest_.starts_with("\r\n") ? 2 : 1;
  rest_.remove_prefix(std::min(length, rest_.size()));
  ++line_;
}

}  // namespace cnum::io
