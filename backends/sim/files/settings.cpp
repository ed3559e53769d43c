#include "backends/sim/files/settings.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <filesystem>

#include "backends/base/error.h"

namespace cnum::sim {
namespace {

// It also bounds how deep keys and formulas nest.
constexpr std::uintmax_t kMostBytes = 32 << 10;

std::string place_of(const toml::source_region& region, const std::string& file) {
  return fmt::format("{}:{}", file, std::max(region.begin.line, 1U));
}

Setting::Formula formula_in(const toml::node& node, const std::string& key, const std::string& file) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return static_cast<double>(whole->get());
  if (const auto* number = node.as_floating_point()) return number->get();
  throw Error(fmt::format("{}: {} must be a number, or a formula in quotes", place_of(node.source(), file), key));
}

void add_table(const toml::table& table, const std::string& name, const std::string& file, Settings& settings) {
  settings[name] = {Setting::Table(), place_of(table.source(), file)};
  for (const auto& [own, node] : table) {
    const std::string key = fmt::format("{}{}{}", name, name.empty() ? "" : ".", own.str());
    const std::string place = place_of(own.source(), file);
    if (own.str().empty() || own.str().find('.') != std::string_view::npos)
      throw Error(fmt::format("{}: there is no key '{}'", place, own.str()));
    if (node.is_table() && name.empty()) {
      add_table(*node.as_table(), key, file, settings);
    } else if (const auto* flag = node.as_boolean()) {
      settings[key] = {flag->get(), place};
    } else if (const auto* array = node.as_array()) {
      std::vector<Setting::Formula> list;
      for (const toml::node& entry : *array) list.push_back(formula_in(entry, "each entry of " + key, file));
      settings[key] = {list, place};
    } else {
      settings[key] = {formula_in(node, key, file), place};
    }
  }
}

template <class Parse>
Settings settings_from(const Parse& parse, const std::string& file) try {
  Settings settings;
  add_table(parse(), "", file, settings);
  return settings;
} catch (const toml::parse_error& error) {
  throw Error(fmt::format("{}: {}", place_of(error.source(), file), error.description()));
}

}  // namespace

Settings parse_settings(std::string_view text, const std::string& file) {
  return settings_from([&] { return toml::parse(text); }, file);
}

Settings read_settings(const std::string& file) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(file, error);
  if (error) throw Error(fmt::format("cannot read {}: {}", file, error.message()));
  if (bytes > kMostBytes) throw Error(fmt::format("{}: a machine's file is limited to {} KiB", file, kMostBytes >> 10));
  return settings_from([&] { return toml::parse_file(file); }, file);
}

}  // namespace cnum::sim
