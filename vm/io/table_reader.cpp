#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "backends/base/exact.h"
#include "vm/io/table.h"
#include "vm/io/table_rows.h"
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

char separator_of(std::string_view text, char usual) {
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
  TableReader(char separator, Precision precision) : separator_(separator), precision_(precision) {}

  void add(const TableRow& row) {
    if (row.fields.empty()) return note_empty(row);
    if (cells_.empty() && holds_names(row)) {
      // Among a title, names and units, the names are the fullest line.
      if (!names_ || row.fields.size() >= names_->fields.size()) names_ = row;
      return;
    }
    if (gap_line_ != 0) {
      throw Error(fmt::format("line {} has no values, but rows follow; fill it with nan or remove it", gap_line_));
    }
    const bool is_first = cells_.empty();
    for (std::size_t column = 0; column < row.fields.size(); ++column) {
      cells_.push_back(value_of({row.line, column + 1, row.fields[column]}, is_first));
    }
    if (is_first) set_width(row);
    if (row.fields.size() != width_) {
      throw Error(fmt::format("line {} has {} value(s), but line {} has {}; write nan for a missing one", row.line,
                              row.fields.size(), first_line_, width_));
    }
  }

  ArrayPtr finish(Backend& backend) const {
    if (cells_.empty() && !names_) throw Error("the file has no numbers");
    if (cells_.empty()) {
      throw Error(fmt::format("the file has no numbers, only names such as {} on line {}", shown(names_->fields.back()),
                              names_->line));
    }
    decimal_mark_.check(separator_);
    const Shape shape{static_cast<Index>(cells_.size() / width_), static_cast<Index>(width_)};
    check_limits(shape);
    std::shared_ptr<Array> array = backend.allocate(shape, precision_);
    array->write(whole_channel(shape, 0), cells_.data());
    return array;
  }

 private:
  // No field is a number, and at least one could not be a mistyped or missing number either.
  static bool holds_names(const TableRow& row) {
    const auto is_name = [](std::string_view text) { return !text.empty() && !looks_like_value(text); };
    return std::ranges::none_of(row.fields, is_number) && std::ranges::any_of(row.fields, is_name);
  }

  // A blank line only sets rows apart, unless it is how a row of empty cells would look.
  void note_empty(const TableRow& row) {
    if (!cells_.empty() && gap_line_ == 0 && (width_ == 1 || !row.text.empty())) gap_line_ = row.line;
  }

  void set_width(const TableRow& row) {
    width_ = row.fields.size();
    first_line_ = row.line;
    if (!names_) return;
    // Between blanks, a name of several words counts as several.
    const std::size_t names = names_->fields.size();
    if (names == width_ || (separator_ == kBlanks && names > width_)) return;
    throw Error(
        fmt::format("line {} has {} name(s), but line {} has {} value(s); name and fill each column, start a title "
                    "with #, and use a decimal point",
                    names_->line, names, row.line, width_));
  }

  Cell value_of(const Field& field, bool in_first_row) {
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
  std::optional<TableRow> names_;
  std::vector<Cell> cells_;
  std::size_t width_ = 0;
  std::size_t first_line_ = 0;
  std::size_t gap_line_ = 0;  // The first row of empty cells after a row of values.
  DecimalMark decimal_mark_;
};

}  // namespace

ArrayPtr read_table(std::string_view text, char usual_separator, Precision precision, Backend& backend) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.find('\0') != std::string_view::npos) throw Error("it is UTF-16 or not text at all; save it as UTF-8");
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.ends_with('\x1A')) text.remove_suffix(1);  // DOS's end of file.

  // Excel's way to state the separator is a first line such as "sep=;".
  const bool stated = text.starts_with("sep=") && text.find_first_of("\r\n") == 5;
  const char separator = stated ? text[4] : separator_of(text, usual_separator);
  if (stated) text.remove_prefix(5);

  return with_cell_type(precision, [&]<class Cell>(Cell) {
    TableReader<Cell> reader(separator, precision);
    TableRows rows(text, separator);
    for (TableRow row; rows.next(row);) reader.add(row);
    return reader.finish(backend);
  });
}

}  // namespace cnum::io
