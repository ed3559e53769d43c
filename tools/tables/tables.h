// The papers' tables, with what the simulated machines count beside each printed number.
#pragma once

#include <string>
#include <vector>

namespace cnum::tables {

struct Entry {
  // As in the paper. A last * marks a misprint, and a last ? a number that the paper's own formulas do not quite give.
  std::string printed;
  double ours = 0;
  double tolerance = 0;  // A share of the printed number; 0 is its last digit.

  bool is_misprint() const { return printed.ends_with('*'); }
  int decimals() const;
  bool agrees() const;
};

struct Row {
  std::string label;
  std::vector<Entry> entries;
};

struct Table {
  std::string title;
  std::string note;
  std::vector<std::string> columns;  // The first is that of the labels.
  std::vector<Row> rows;
};

std::vector<Table> paksoy_tables();
std::vector<Table> glitch_tables();
std::vector<Table> tarkov_tables();

std::string markdown(const Table& table);

}  // namespace cnum::tables
