// The keys of a machine's TOML file, each with its place.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

namespace cnum::sim {

struct Setting {
  struct Table {};
  using Formula = std::variant<double, std::string>;

  std::variant<Table, bool, Formula, std::vector<Formula>> value;
  std::string place;  // FILE:LINE
  bool is_inherited = false;

  // Null unless the value is in quotes.
  const std::string* text() const { return std::get_if<std::string>(std::get_if<Formula>(&value)); }
};

// A key in a table is "table.key", and the file itself is the table "".
using Settings = std::map<std::string, Setting, std::less<>>;

// These throw Error, with the place, for what is not TOML or has a type that no key takes.
Settings parse_settings(std::string_view text, const std::string& file);
Settings read_settings(const std::string& file);

}  // namespace cnum::sim
