// Splits a table's text into rows of fields. The text may be in any encoding that extends ASCII.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace cnum::io {

// As a separator: any run of spaces and tabs.
inline constexpr char kBlanks = ' ';

struct TableRow {
  std::size_t line = 0;                  // Where it starts, counted from 1.
  std::string_view text;                 // All of it, as written.
  std::vector<std::string_view> fields;  // Without padding and quotes, and without the empty ones at the end.
};

class TableRows {
 public:
  TableRows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  // Skips comments, but not empty rows. Returns false at the end. Throws Error if a quote is left open.
  bool next(TableRow& row);
  bool has_skipped_comment() const { return has_skipped_comment_; }
  // A label may begin with #, so from now on a line with a separator is no comment.
  void expect_labels() { has_labels_ = true; }

 private:
  bool is_at_comment() const;
  std::string_view take_field();
  void skip_padding();
  void skip_line_end();

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
  bool has_labels_ = false;
  bool has_skipped_comment_ = false;
};

}  // namespace cnum::io
