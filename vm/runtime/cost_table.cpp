#include "vm/runtime/cost_table.h"

#include <fmt/format.h>

namespace cnum {
namespace {

constexpr std::string_view kCostColumns = "{:<18} {:<16} {:>7} {:>13} {:>9} {:>9} {:>6} {:>6} {:>8}  {}\n";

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
  if (array > 0 && account.host > array / 100)
    basis += fmt::format(", {:.0f}% host", 100 * account.host / account.seconds());
  if (!account.map.empty()) basis += ", " + account.map;
  return fmt::format(
      kCostColumns, place, name, calls, machine.cycle ? fmt::format("{:.0f}", account.seconds() / *machine.cycle) : "-",
      duration_text(account.seconds()), if_on_array(fmt::format("{:.1f}", account.sequential / array)),
      if_on_array(fmt::format("{:.0f}%", 100 * account.sequential / array / static_cast<double>(machine.pes))),
      if_on_array(fmt::format("{:.0f}%", 100 * account.communication / array)),
      if_on_array(std::to_string(account.bits_per_pe)), basis);
}

}  // namespace

std::string cost_table(const Report& report, const SimulatedMachine& machine) {
  std::string text = fmt::format("Cost on {}\n", machine.name);
  text += fmt::format(kCostColumns, "line", "statement", "calls", "cycles", "time", "speed-up", "effic.", "comm.",
                      "bits/PE", "basis");
  std::string warnings;
  for (const Report::Entry& entry : report.entries()) {
    if (entry.cost.calls == 0) continue;
    const std::string place =
        entry.is_included ? fmt::format("{}:{}", entry.file, entry.line) : std::to_string(entry.line);
    text += cost_row(place, entry.name, std::to_string(entry.cost.calls), entry.cost.account, machine);
    for (const std::string& warning : entry.cost.account.warnings) {
      warnings += fmt::format("{}:{}: warning: on {}, {}\n", entry.file, entry.line, machine.name, warning);
    }
  }
  const Account total = report.total_account();
  return text + cost_row("total", "", "", total, machine) +
         fmt::format("Loading and unloading take {} apart.\n", duration_text(total.load)) + warnings;
}

}  // namespace cnum
