#include "tools/tables/tables.h"

#include <fmt/format.h>

#include <cmath>

namespace cnum::tables {

int Entry::decimals() const {
  const std::size_t point = printed.find('.');
  return point == std::string::npos ? 0 : static_cast<int>(printed.find_last_of("0123456789") - point);
}

bool Entry::agrees() const {
  const double number = std::stod(printed);
  // Paksoy cuts his ratios off where the others round.
  const double last_digit = std::pow(10, -decimals());
  return std::abs(ours - number) <= (tolerance > 0 ? tolerance * number + last_digit : last_digit / 2);
}

std::string markdown(const Table& table) {
  std::string text = fmt::format("## {}\n\n{}\n\n| {} |", table.title, table.note, table.columns.front());
  std::string rule = "|---|";
  for (std::size_t i = 1; i < table.columns.size(); ++i) {
    text += fmt::format(" {} | ours |", table.columns[i]);
    rule += "--:|--:|";
  }
  text += "\n" + rule + "\n";
  for (const Row& row : table.rows) {
    text += fmt::format("| {} |", row.label);
    for (const Entry& entry : row.entries)
      text += fmt::format(" {} | {:.{}f} |", entry.printed, entry.ours, entry.decimals());
    text += "\n";
  }
  return text;
}

}  // namespace cnum::tables
