// Run it from the repository's root.
#include <iostream>

#include "tools/tables/overall.h"
#include "tools/tables/tables.h"

int main() try {
  using namespace cnum::tables;
  std::cout << "# The papers' tables beside cnum's counts\n\n"
               "A * marks a misprint, and a ? a number that the paper's own formulas miss by under 1%.\n";
  for (const auto paper : {paksoy_tables, glitch_tables, tarkov_tables}) {
    for (const Table& table : paper()) std::cout << '\n' << markdown(table);
  }
  std::cout << '\n' << std::flush << overall_table("cdo-scripts");
} catch (const std::exception& error) {
  std::cerr << "paper-tables: " << error.what() << '\n';
  return 1;
}
