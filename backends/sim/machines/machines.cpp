#include "backends/sim/machines/machines.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "backends/base/error.h"

namespace cnum::sim {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

// 0 unless the whole text is a positive number.
template <class Number>
Number positive_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && number > 0 && std::isfinite(number) ? number : 0;
}

void set_constant(std::string_view assignment, const MachineEntry& entry, Request& request) {
  const std::vector<std::string_view> sides = split(assignment, '=');
  const auto constant = request.constants.find(sides.front());
  const double value = sides.size() == 2 ? positive_in<double>(sides.back()) : 0;
  if (constant == request.constants.end() || value == 0) {
    std::string known;
    for (const auto& [name, usual] : entry.constants) known += fmt::format(",{}={:g}", name, usual);
    throw Error(fmt::format("'{}' sets no constant of {} to a positive number; its defaults are {}", assignment,
                            entry.name, known.substr(1)));
  }
  constant->second = value;
}

}  // namespace

std::unique_ptr<Machine> make_machine(std::string_view text) {
  const std::array entries{hap_entry(), isp_entry(), glitch_entry(), torus_entry()};
  const std::vector<std::string_view> parts = split(text, ',');
  const std::vector<std::string_view> name_and_size = split(parts.front(), ':');
  const auto* entry = std::ranges::find(entries, name_and_size.front(), &MachineEntry::name);
  if (entry == entries.end()) {
    std::string known;
    for (const MachineEntry& each : entries) known += fmt::format("\n  {}", each.sizes);
    throw Error(fmt::format("there is no machine '{}'; these would fit:{}", name_and_size.front(), known));
  }
  Request request{{}, entry->constants};
  for (std::size_t i = 1; i < parts.size(); ++i) set_constant(parts[i], *entry, request);
  bool fits = name_and_size.size() <= 2;
  if (name_and_size.size() == 2) {
    Index room = kMaxPes;
    for (const std::string_view side : split(name_and_size.back(), 'x')) {
      const Index length = request.sides.emplace_back(positive_in<Index>(side));
      fits = fits && length > 0 && length <= room;
      if (fits) room /= length;
    }
  }
  std::unique_ptr<Machine> machine = fits ? entry->make(request) : nullptr;
  if (!machine)
    throw Error(fmt::format("there is no machine {}; this would fit, up to 2^30 PEs: {}", parts.front(), entry->sizes));
  return machine;
}

}  // namespace cnum::sim
