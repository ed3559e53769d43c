#include "vm/runtime/report.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <tuple>

namespace cnum {

void Report::begin_statement(int statement) {
  end_run();
  current_ = &costs_[statement];
  ++current_->calls;
}

void Report::count_steps(std::int64_t steps) { current_->steps = current_->steps.value_or(0) + steps; }

void Report::end_run() {
  const Clock::time_point now = Clock::now();
  if (current_ != nullptr) current_->time += now - since_;
  current_ = nullptr;
  since_ = now;
}

std::string Report::json(std::string_view backend) const {
  std::vector<std::size_t> order(costs_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t statement) {
    const Location& location = program_.statements[statement].location;
    return std::tuple(location.file, location.line);
  });

  auto statements = nlohmann::ordered_json::array();
  double total = 0;
  for (const std::size_t statement : order) {
    const auto& [location, name] = program_.statements[statement];
    const Cost& cost = costs_[statement];
    if (location.file != 0 && cost.calls == 0) continue;
    total += cost.seconds();
    statements.push_back({{"file", program_.files[location.file].name},
                          {"line", location.line},
                          {"name", name},
                          {"calls", cost.calls},
                          {"seconds", cost.seconds()},
                          {"backend", backend}});
    if (cost.steps) statements.back()["steps"] = *cost.steps;
  }
  const nlohmann::ordered_json report{{"backend", backend}, {"seconds", total}, {"statements", std::move(statements)}};
  // A file's name need not be UTF-8.
  return report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace cnum
