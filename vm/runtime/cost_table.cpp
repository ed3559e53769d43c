#include "vm/runtime/cost_table.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace cnum {
namespace {

constexpr std::string_view kCostColumns = "{:<18} {:<16} {:>7} {:>13} {:>9} {:>9} {:>6} {:>6} {:>8}{}  {}\n";
constexpr std::string_view kAnalogueColumn = " {:>8}";

std::string duration_text(double seconds) {
  for (const auto& [unit, name] : {std::pair(1.0, "s"), std::pair(1e-3, "ms"), std::pair(1e-6, "us")}) {
    if (seconds >= unit) return fmt::format("{:.4g} {}", seconds / unit, name);
  }
  return fmt::format("{:.4g} ns", seconds * 1e9);
}

std::string cost_row(std::string_view place, std::string_view name, const std::string& calls, const Account& account,
                     const SimulatedMachine& machine) {
  const double array = account.array_seconds();
  const auto if_on_array = [&](const std::string& text) { return array > 0 ? text : "-"; };
  std::string basis(array > 0 ? name_of(account.basis) : "host");
  if (machine.is_analogue && array > 0 && account.count_basis < account.basis)
    basis += fmt::format(", cycles {}", name_of(account.count_basis));
  if (array > 0 && account.host > array / 100)
    basis += fmt::format(", {:.0f}% host", 100 * account.host / account.seconds());
  if (!account.map.empty()) basis += ", " + account.map;
  return fmt::format(
      kCostColumns, place, name, calls, machine.cycle ? fmt::format("{:.0f}", account.seconds() / *machine.cycle) : "-",
      duration_text(account.seconds()), if_on_array(fmt::format("{:.1f}", account.sequential / array)),
      if_on_array(fmt::format("{:.0f}%", 100 * account.sequential / array / static_cast<double>(machine.pes))),
      if_on_array(fmt::format("{:.0f}%", 100 * account.communication / array)),
      if_on_array(std::to_string(account.bits_per_pe)),
      machine.is_analogue ? fmt::format(kAnalogueColumn, if_on_array(std::to_string(account.analogue_registers))) : "",
      basis);
}

std::string place_of(const Report::Entry& entry) {
  return entry.is_included ? fmt::format("{}:{}", entry.file, entry.line) : std::to_string(entry.line);
}

// Each kind once, at the line that needs the most.
std::string warnings_of(const std::vector<Report::Entry>& entries, const SimulatedMachine& machine) {
  constexpr std::size_t kMostLines = 6;
  struct Group {
    std::string kind;
    Shortfall shortfall;
    const Report::Entry* worst;
    std::vector<std::string> lines;
  };
  std::vector<Group> groups;
  for (const Report::Entry& entry : entries) {
    for (const auto& [kind, shortfall] : entry.cost.account.warnings) {
      auto group = std::ranges::find(groups, kind, &Group::kind);
      if (group == groups.end()) group = groups.insert(group, {kind, {shortfall.text, shortfall.need, 0}, &entry});
      if (shortfall.need > group->shortfall.need) group->worst = &entry;
      group->shortfall += shortfall;
      if (group->lines.size() <= kMostLines)
        group->lines.push_back(group->lines.size() < kMostLines ? place_of(entry) : "...");
    }
  }
  std::string text;
  for (const auto& [kind, shortfall, worst, lines] : groups) {
    text += fmt::format("{}:{}: warning: on {}, {}", worst->file, worst->line, machine.name, shortfall.text);
    const std::string where = lines.size() > 1 ? fmt::format(", on lines {}", fmt::join(lines, ", ")) : "";
    text += shortfall.count > 1 ? fmt::format(" ({} times{})\n", shortfall.count, where) : "\n";
  }
  return text;
}

}  // namespace

std::string cost_table(const Report& report, const SimulatedMachine& machine) {
  std::string text = fmt::format("Cost on {}\n", machine.name);
  text += fmt::format(kCostColumns, "line", "statement", "calls", "cycles", "time", "speed-up", "effic.", "comm.",
                      "bits/PE", machine.is_analogue ? fmt::format(kAnalogueColumn, "analogue") : "", "basis");
  const std::vector<Report::Entry> entries = report.entries();
  for (const Report::Entry& entry : entries) {
    if (entry.cost.calls > 0)
      text += cost_row(place_of(entry), entry.name, std::to_string(entry.cost.calls), entry.cost.account, machine);
  }
  const Account total = report.total_account();
  text += cost_row("total", "", "", total, machine);
  text += fmt::format("{} {} apart", machine.is_camera ? "Read-out takes" : "Loading and unloading take",
                      duration_text(total.load));
  const std::optional<double> rate = report.frame_rate(machine);
  text += rate ? fmt::format("; with that{}, {:.{}f} frames a second.\n", machine.is_camera ? " and no exposure" : "",
                             *rate, *rate < 10 ? 2 : 0)
               : ".\n";
  if (total.rounding.share() > 0) {
    text += fmt::format("Weights are rounded by up to {:.3g}%: {:.6g} is held as {:.6g}. wordbits= keeps more.\n",
                        100 * total.rounding.share(), total.rounding.wanted, total.rounding.held);
  }
  return text + warnings_of(entries, machine);
}

}  // namespace cnum
