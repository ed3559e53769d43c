#pragma once

#include <functional>
#include <memory>

#include "backends/sim/processor.h"

namespace cnum::sim {

// Runs programs on a machine and on its sequential twin, and keeps the account of the statement under way.
class Ledger final : public Accountant {
 public:
  Ledger(std::unique_ptr<Machine> machine, bool executes)
      : machine_(std::move(machine)), sequential_(machine_->sequential()), executes_(executes) {}

  Account take() override;
  std::optional<SimulatedMachine> machine() const override;
  double machine_seconds() const override { return earlier_seconds_ + account.seconds(); }
  void note_output(const Shape& shape) override { note_load(shape.cells()); }

  bool executes() const { return executes_; }

  struct Outcome {
    Cells cells;          // If the program was executed.
    int result_bits = 0;  // 0 if there is no need to check that the result fits.
  };

  Outcome run(const std::function<Cells(Processor&)>& program);
  // Work that the array cannot do. So many cells leave it or enter it for that.
  void leave_to_host(Index operations, Index cells_moved);
  void note_load(Index cells);
  void warn(const std::string& text) { account.warnings.insert(text); }

 private:
  double seconds_of(double price) const { return price * machine_->specification().cycle.value_or(1); }

  std::unique_ptr<Machine> machine_;
  std::unique_ptr<Machine> sequential_;
  bool executes_;
  double earlier_seconds_ = 0;
};

}  // namespace cnum::sim
