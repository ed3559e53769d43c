#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "backends/base/exact.h"
#include "backends/base/interrupts.h"
#include "vm/io/table.h"
#include "vm/io/table_head.h"
#include "vm/io/table_value.h"

namespace cnum::io {
namespace {

// Short and in ASCII, whatever the file holds.
std::string shown(std::string_view field) {
  constexpr std::size_t kMaxBytes = 40;
  std::string text;
  for (const char c : field.substr(0, kMaxBytes)) {
    text += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02X}", static_cast<unsigned char>(c));
  }
  return fmt::format("\"{}{}\"", text, field.size() > kMaxBytes ? "..." : "");
}

struct Field {
  std::size_t line = 0;
  std::size_t column = 0;
  std::string_view text;

  [[noreturn]] void refuse(std::string_view why) const {
    throw Error(fmt::format("line {}, column {}: {} {}", line, column, text.empty() ? "the cell" : shown(text), why));
  }
};

// The row to tell the separator from: the first that starts as a number does, since titles and names can hold anything.
TableRow sample_row(std::string_view text) {
  TableRows rows(text, kBlanks);
  TableRow sample;
  for (TableRow row; rows.next(row);) {
    const std::size_t start = row.text.find_first_not_of(",; \t\"");
    if (start == std::string_view::npos) continue;
    const bool is_first = sample.text.empty();
    sample = row;
    if (!is_first && looks_like_value(row.text.substr(start))) break;
  }
  return sample;
}

// What follows an empty first name. The labels in the rows below can hold anything.
std::optional<char> separator_after_empty_name(std::string_view text) {
  if (text.starts_with(R"("")")) text.remove_prefix(2);
  const bool has_names = text.size() > 1 && text[1] != '\n' && text[1] != '\r';
  return has_names && (text[0] == ',' || text[0] == ';') ? std::optional(text[0]) : std::nullopt;
}

char separator_of(std::string_view text, char usual) {
  if (const std::optional<char> separator = separator_after_empty_name(text)) return *separator;
  const TableRow row = sample_row(text);
  std::string sample;  // Less what is in quotes.
  bool in_quotes = false;
  for (const char c : row.text) {
    if (c == '"') in_quotes = !in_quotes;
    if (c == '"' || !in_quotes) sample += c;
  }
  sample.erase(sample.find_last_not_of(" \t") + 1);
  const auto has = [&](std::string_view part) { return sample.find(part) != std::string::npos; };
  if (has(";")) return ';';
  if (has("\t") && !has(",\t") && !has("\t,")) return '\t';
  if (!has(",")) return has(" ") ? kBlanks : usual;
  if (usual == '\t' && is_number(sample)) {
    Field{row.line, 1, sample}.refuse("could be one number or two; use a decimal point, or a tab between cells");
  }
  return ',';
}

// Makes sure that a table has one decimal mark, and that it is not a mark of thousands.
class DecimalMark {
 public:
  void note(const TableNumber& number, const Field& field) {
    if (number.mark == '\0') return;
    if (mark_ == '\0') {
      mark_ = number.mark;
      first_ = field;
    }
    if (number.mark != mark_) {
      field.refuse(fmt::format("and {} on line {} differ in their decimal mark; use one, and no mark of thousands",
                               shown(first_.text), first_.line));
    }
    certain_ = certain_ || !number.could_group;
  }

  // Spreadsheets separate by semicolons where the decimal mark is a comma. Otherwise it is a point that is expected.
  void check(char separator) const {
    if (mark_ == '\0' || certain_ || mark_ == (separator == ';' ? ',' : '.')) return;
    first_.refuse(
        fmt::format("could have a decimal {} or a mark of thousands; save the table with commas between "
                    "cells, decimal points and no marks of thousands",
                    mark_ == ',' ? "comma" : "point"));
  }

 private:
  char mark_ = '\0';
  Field first_;
  bool certain_ = false;
};

template <class Cell>
class TableReader {
 public:
  TableReader(char separator, const ReadOptions& options)
      : separator_(separator), precision_(options.precision), head_(options.header) {}

  void add(TableRow& row, TableRows& rows) {
    if (row.fields.empty()) return note_empty(row);
    if (cells_.empty() && head_.take(row, rows.has_skipped_comment())) {
      gap_line_ = blank_line_ = 0;  // It only set lines of the head apart.
      if (head_.labels() > 0) rows.expect_labels();
      return;
    }
    const std::size_t labels = head_.labels();
    if (labels > 0) {
      rows.expect_labels();
      if (row.fields.front().empty())
        Field{row.line, 1}.refuse("has no label, though the first name is empty; remove the column, or fill it");
      row.fields.resize(std::max(row.fields.size(), labels + head_.named_columns()));
      // pandas writes the separators of missing values too.
      if (separator_ != kBlanks && std::ranges::count(row.text, separator_) + 1 < std::ssize(row.fields))
        throw Error(fmt::format("line {} has fewer values than there are names", row.line));
    }
    const bool is_first = cells_.empty();
    const std::size_t values = row.fields.size() - labels;
    if (gap_line_ == 0 && values == 1 && labels == 0) gap_line_ = blank_line_;
    if (gap_line_ != 0) {
      throw Error(fmt::format("line {} has no values, but rows follow; fill it with nan or remove it", gap_line_));
    }
    for (std::size_t column = labels; column < row.fields.size(); ++column) {
      cells_.push_back(value_of({row.line, column + 1, row.fields[column]}, is_first));
    }
    if (is_first) set_width(values, row.line);
    if (values != width_) {
      throw Error(fmt::format("line {} has {} value(s), but line {} has {}; write nan for a missing one", row.line,
                              values, first_line_, width_));
    }
  }

  ArrayPtr finish(Backend& backend) const {
    const std::optional<TableRow>& names = head_.names();
    if (cells_.empty() && !names) throw Error("the file has no numbers");
    if (cells_.empty()) {
      throw Error(fmt::format("the file has no numbers, only names such as {} on line {}", shown(names->fields.back()),
                              names->line));
    }
    decimal_mark_.check(separator_);
    const Shape shape{static_cast<Index>(cells_.size() / width_), static_cast<Index>(width_)};
    check_limits(shape);
    std::shared_ptr<Array> array = backend.allocate(shape, precision_);
    array->write(whole_channel(shape, 0), cells_.data());
    return array;
  }

 private:
  // A blank line only sets rows apart, unless it is how a row of empty cells would look: in a single column.
  void note_empty(const TableRow& row) {
    if (!row.text.empty() && gap_line_ == 0) gap_line_ = row.line;
    if (blank_line_ == 0 && (cells_.empty() ? head_.names().has_value() : width_ == 1)) blank_line_ = row.line;
  }

  void set_width(std::size_t values, std::size_t line) {
    width_ = values;
    first_line_ = line;
    blank_line_ = 0;
    if (!head_.names()) return;
    // Between blanks, a name of several words counts as several.
    const std::size_t names = head_.named_columns();
    if (names == width_ || (separator_ == kBlanks && names > width_)) return;
    throw Error(
        fmt::format("line {} has {} name(s), but line {} has {} value(s); name and fill each column, start a title "
                    "with #, and use a decimal point",
                    head_.names()->line, names, line, width_));
  }

  Cell value_of(const Field& field, bool in_first_row) {
    if (head_.labels() > 0) {  // So R or pandas wrote it, and their words are known.
      const std::string_view word = field.text;
      if ((word.empty() && separator_ != kBlanks) || word == "NA") return std::numeric_limits<Cell>::quiet_NaN();
      if (word == "TRUE" || word == "True") return 1;
      if (word == "FALSE" || word == "False") return 0;
    }
    const TableNumber number = parse_table_number(field.text, precision_);
    if (number.status == TableNumber::Status::too_large) {
      field.refuse(precision_ == Precision::f32 ? "is too large for f32; try --precision f64" : "is too large");
    }
    if (number.status == TableNumber::Status::not_a_number) field.refuse(why_no_number(field.text, in_first_row));
    if (number.is_rounded_integer) {
      field.refuse(why_inexact(!parse_table_number(field.text, Precision::f64).is_rounded_integer));
    }
    decimal_mark_.note(number, field);
    return static_cast<Cell>(number.value);
  }

  std::string_view why_no_number(std::string_view text, bool in_first_row) const {
    if (text.empty()) return "is empty; write a number there, or nan";
    if (!in_first_row || looks_like_value(text)) {
      return "is not a number; write it as in -1234.5, with no unit or mark of thousands, or as nan if it is missing";
    }
    return "is not a number, but others on its line are; start the line with # if it holds names";
  }

  char separator_;
  Precision precision_;
  TableHead head_;
  std::vector<Cell> cells_;
  std::size_t width_ = 0;
  std::size_t first_line_ = 0;
  std::size_t gap_line_ = 0;    // The first row of empty cells below the head.
  std::size_t blank_line_ = 0;  // Likewise, if the table has one column.
  DecimalMark decimal_mark_;
};

}  // namespace

ArrayPtr read_table(std::string_view text, char usual_separator, const ReadOptions& options, Backend& backend) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.find('\0') != std::string_view::npos) throw Error("it is UTF-16 or not text at all; save it as UTF-8");
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.ends_with('\x1A')) text.remove_suffix(1);  // DOS's end of file.

  // Excel's way to state the separator is a first line such as "sep=;".
  const bool stated = text.starts_with("sep=") && text.find_first_of("\r\n") == 5;
  const char separator = stated ? text[4] : separator_of(text, usual_separator);
  if (stated) text.remove_prefix(5);

  return with_cell_type(options.precision, [&]<class Cell>(Cell) {
    TableReader<Cell> reader(separator, options);
    TableRows rows(text, separator);
    for (TableRow row; rows.next(row);) {
      if (row.line % 1024 == 0) check_interrupt();
      reader.add(row, rows);
    }
    return reader.finish(backend);
  });
}

}  // namespace cnum::io
