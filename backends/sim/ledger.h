#pragma once

#include <functional>
#include <memory>
#include <set>

#include "backends/sim/processor.h"

namespace cnum::sim {

// Runs programs on a machine and on its sequential twin, and keeps the account of the statement under way.
class Ledger final : public Accountant {
 public:
  // `seed` picks the noise of analogue registers.
  Ledger(std::unique_ptr<Machine> machine, bool executes, std::uint64_t seed);

  Account take() override;
  std::optional<SimulatedMachine> machine() const override;
  double machine_seconds() const override { return earlier_seconds_ + account.seconds(); }
  void note_output(const Shape& shape, bool is_truth) override;
  void note_literal(const ArrayPtr& array) override;
  // Arithmetic on literals alone, as in [1 2 1] / 4, makes weights. It is done ahead, at no cost, for a machine that
  // would spoil them in analogue registers or may lack the primitives.
  bool is_done_ahead(const Map& map) const;

  bool executes() const { return executes_; }
  const Specification& specification() const { return machine_->specification(); }

  struct Outcome {
    Cells cells;          // If the program was executed.
    int result_bits = 0;  // 0 if there is no need to check that the result fits.
    bool is_analogue = false;
  };

  Outcome run(const std::function<Cells(Processor&)>& program);
  // Work that the array cannot do. So many cells leave it or enter it for that.
  void leave_to_host(Index operations, Index cells_moved);
  void note_input(Index cells);

 private:
  double seconds_of(double price) const { return price * specification().cycle.value_or(1); }
  void note_load(Index cells, const Price& price, int bits);

  std::unique_ptr<Machine> machine_;
  std::unique_ptr<Machine> sequential_;
  bool executes_;
  std::uint64_t seed_;
  std::uint64_t programs_ = 0;  // That have run.
  double earlier_seconds_ = 0;
  std::set<std::weak_ptr<const Array>, std::owner_less<>> literals_;  // And what the host has made of them.
};

}  // namespace cnum::sim
