#include "vm/runtime/report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <tuple>

namespace cnum {
namespace {

using Json = nlohmann::ordered_json;

void add_estimate(const Account& account, const SimulatedMachine& machine, Json& object) {
  if (machine.cycle) object["cycles"] = std::round(account.seconds() / *machine.cycle);
  object.update({{"machine_seconds", account.seconds()},
                 {"basis", name_of(account.seconds() > 0 ? account.basis : Basis::extrapolated)},
                 {"compute_seconds", account.compute},
                 {"communication_seconds", account.communication},
                 {"memory_seconds", account.memory},
                 {"host_seconds", account.host},
                 {"load_seconds", account.load}});
  if (account.array_seconds() > 0) {
    const double speedup = account.sequential / account.array_seconds();
    object.update({{"speedup", speedup},
                   {"efficiency", speedup / static_cast<double>(machine.pes)},
                   {"bits_per_pe", account.bits_per_pe}});
  }
  if (!account.map.empty()) object["map"] = account.map;
  if (machine.is_analogue && account.array_seconds() > 0) {
    object.update({{"count_basis", name_of(account.count_basis)},
                   {"analogue_registers", account.analogue_registers},
                   {"weight_rounding", account.rounding.share()}});
  }
  for (const auto& [kind, shortfall] : account.warnings) {
    object["warnings"].push_back(shortfall.text);
    object["warning_counts"].push_back(shortfall.count);
  }
}

}  // namespace

std::string_view name_of(Basis basis) {
  return std::array{"validated", "calibrated", "extrapolated"}[static_cast<std::size_t>(basis)];
}

void Report::begin_statement(int statement) {
  resume_statement(statement);
  ++current_->calls;
}

void Report::resume_statement(int statement) {
  end_run();
  current_ = &costs_[statement];
}

void Report::count_steps(std::int64_t steps, std::string_view path) {
  current_->steps = current_->steps.value_or(0) + steps;
  if (!path.empty()) current_->paths.insert(path);
}

void Report::end_run() {
  const Clock::time_point now = Clock::now();
  if (current_ != nullptr) current_->time += now - since_;
  if (current_ != nullptr) current_->account += backend_.accountant().take();
  current_ = nullptr;
  since_ = now;
}

std::vector<Report::Entry> Report::entries() const {
  std::vector<std::size_t> order(costs_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t statement) {
    const Location& location = program_.statements[statement].location;
    return std::tuple(location.file, location.line);
  });
  std::vector<Entry> entries;
  for (const std::size_t statement : order) {
    const auto& [location, name] = program_.statements[statement];
    if (location.file != 0 && costs_[statement].calls == 0) continue;
    entries.push_back({program_.files[location.file].name, location.file != 0, location.line, name, costs_[statement]});
  }
  return entries;
}

Account Report::total_account() const {
  Account total;
  for (const Cost& cost : costs_) total += cost.account;
  total.map.clear();
  return total;
}

std::optional<double> Report::frame_rate(const SimulatedMachine& machine) const {
  const Account total = total_account();
  if (total.seconds() == 0 || (total.frames == 0 && !machine.is_camera)) return std::nullopt;
  return static_cast<double>(std::max<std::int64_t>(total.frames, 1)) / (total.seconds() + total.load);
}

std::string Report::json() const {
  const std::optional<SimulatedMachine> machine = backend_.accountant().machine();
  auto statements = Json::array();
  double total = 0;
  for (const auto& [file, is_included, line, name, cost] : entries()) {
    total += cost.seconds();
    const bool by_host = machine && cost.calls > 0 && cost.account.array_seconds() == 0;
    Json statement{{"file", file},
                   {"line", line},
                   {"name", name},
                   {"calls", cost.calls},
                   {"seconds", cost.seconds()},
                   {"backend", by_host                        ? "host"
                               : cost.account.done_by.empty() ? backend_.name()
                                                              : cost.account.done_by}};
    if (cost.steps) statement["steps"] = *cost.steps;
    if (!cost.paths.empty()) statement["path"] = fmt::to_string(fmt::join(cost.paths, ", "));
    if (cost.account.gathered) statement["gathered"] = true;
    if (machine) add_estimate(cost.account, *machine, statement);
    statements.push_back(std::move(statement));
  }
  Json report{{"backend", backend_.name()}, {"seconds", total}};
  if (machine) {
    report.update({{"machine", machine->name}, {"pes", machine->pes}});
    add_estimate(total_account(), *machine, report);
    if (const std::optional<double> rate = frame_rate(*machine)) report["frames_per_second"] = *rate;
  }
  report["statements"] = std::move(statements);
  // A file's name need not be UTF-8.
  return report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace cnum
