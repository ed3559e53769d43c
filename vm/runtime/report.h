#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/interface/backend.h"
#include "vm/bytecode/program.h"

namespace cnum {

std::string_view name_of(Basis basis);

// Where a run's time went. Each moment counts for one statement, so a `proc`'s time is in its own lines.
class Report {
 public:
  using Clock = std::chrono::steady_clock;

  struct Cost {
    std::int64_t calls = 0;
    Clock::duration time{};
    std::optional<std::int64_t> steps;
    std::set<std::string_view> paths;  // Those that its runs took.
    Account account;

    double seconds() const { return std::chrono::duration<double>(time).count(); }
  };

  struct Entry {
    const std::string& file;
    bool is_included;
    int line;
    const std::string& name;
    const Cost& cost;
  };

  Report(const Program& program, Backend& backend)
      : program_(program), backend_(backend), costs_(program.statements.size()) {}

  // The statement before it has done all its work.
  void begin_statement(int statement);
  // The time from now on counts for that statement, with no new call of it.
  void resume_statement(int statement);
  // For rounds of a loop that ran as one network.
  void count_calls(std::size_t statement, std::int64_t calls) { costs_[statement].calls += calls; }
  void count_steps(std::int64_t steps, std::string_view path);
  void end_run();

  const Cost& cost_of(std::size_t statement) const { return costs_[statement]; }
  // The script's own statements, then those of included files that ran.
  std::vector<Entry> entries() const;
  Account total_account() const;
  // With loading and read-out. On a camera, a run with no loop over frames is one frame.
  std::optional<double> frame_rate(const SimulatedMachine& machine) const;
  std::string json() const;

 private:
  const Program& program_;
  Backend& backend_;
  std::vector<Cost> costs_;
  Cost* current_ = nullptr;
  Clock::time_point since_;
};

}  // namespace cnum
