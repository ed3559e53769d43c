#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <vector>

#include "backends/base/exact.h"
#include "vm/io/bands.h"
#include "vm/io/naming.h"
#include "vm/io/table.h"
#include "vm/io/table_value.h"

namespace cnum::io {
namespace {

constexpr std::string_view kNoNames = "# no names\n";

// fmt gives the shortest text that reads back alike, but would pad a large number with zeros and so name another
// integer. The sign of a NaN means nothing.
template <class Cell>
void append_cell(fmt::memory_buffer& text, Cell cell, Precision precision) {
  constexpr double kFirstWithExponent = 1e16;
  if (std::abs(cell) > static_cast<Cell>(exact_limit(precision)) && std::abs(cell) < kFirstWithExponent) {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), static_cast<std::int64_t>(cell));
  } else {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), std::isnan(cell) ? std::abs(cell) : cell);
  }
}

// Such a row would be taken for the names that pandas gives.
bool first_row_counts_from_zero(const Array& array) {
  const Index width = array.shape().width;
  if (width < 2 || read_cells(array, {.width = 2}) != std::vector{0.0, 1.0}) return false;
  double column = 0;
  return std::ranges::all_of(read_cells(array, {.width = width}), [&](double cell) { return cell == column++; });
}

}  // namespace

char separator_for(const std::filesystem::path& table) {
  const std::string ending = ending_of(table);
  return ending == ".csv" ? ',' : ending == ".tsv" ? '\t' : ' ';
}

// An apostrophe keeps a spreadsheet from running the text as a formula, and any reader from taking it for a value.
std::string text_field(std::string text, char separator) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first != std::string::npos &&
      (text.find_first_of("=+-@#", first) == first || text.starts_with("sep=") || looks_like_value(text)))
    text.insert(0, "'");
  if (!text.empty() && text.find_first_of(",;\"\t\r\n") == std::string::npos &&
      text.find(separator) == std::string::npos)
    return text;
  std::ostringstream field;
  field << std::quoted(text, '"', '"');
  return field.str();
}

std::string guard_before(std::string_view lines, Index columns, char separator) {
  std::string counting;
  for (Index column = 0; column < columns; ++column) counting += std::to_string(column) + separator;
  counting.back() = '\n';
  return std::string(columns > 1 && lines.starts_with(counting) ? kNoNames : "");
}

std::string header_line(const std::string& header, Index columns, char separator) {
  std::vector<std::string> fields;
  std::istringstream names(header);
  for (std::string name; names >> name;) fields.push_back(text_field(name, separator));
  if (std::ssize(fields) != columns) {
    throw Error(fmt::format("header= has {} name(s), but the table has {} column(s)", fields.size(), columns));
  }
  return fmt::format("{}\n", fmt::join(fields, std::string(1, separator)));
}

void write_table(OutputFile& file, const Array& array, char separator, const std::optional<std::string>& header) {
  const Shape& shape = array.shape();
  if (shape.channels != 1) {
    throw Error(fmt::format("a table has one channel, but the image is {}; use .npy", to_string(shape)));
  }
  if (header) file.write(header_line(*header, shape.width, separator));
  if (!header && first_row_counts_from_zero(array)) file.write(kNoNames);
  with_cell_type(array.precision(), [&]<class Cell>(Cell) {
    std::vector<Cell> cells;
    fmt::memory_buffer text;
    for_each_band(shape, [&](const Region& band) {
      cells.resize(band.cells());
      array.read(band, cells.data());
      text.clear();
      Index col = band.col;
      for (const Cell cell : cells) {
        append_cell(text, cell, array.precision());
        text.push_back(++col % shape.width == 0 ? '\n' : separator);
      }
      file.write({text.data(), text.size()});
    });
  });
}

}  // namespace cnum::io
