#include "backends/sim/ledger.h"

#include <fmt/format.h>

#include <utility>

namespace cnum::sim {

Account Ledger::take() {
  if (account.seconds() == 0) leave_to_host(1, 0);
  const std::optional<Index> room = machine_->specification().local_bits;
  if (room && account.bits_per_pe > *room) warn(fmt::format("a PE needs more than its {} bits of memory", *room));
  earlier_seconds_ += account.seconds();
  layout = {};
  return std::exchange(account, {});
}

std::optional<SimulatedMachine> Ledger::machine() const {
  const Specification& specification = machine_->specification();
  return SimulatedMachine{specification.name, specification.pes, specification.cycle};
}

Ledger::Outcome Ledger::run(const std::function<Cells(Processor&)>& program) {
  if (checks_under_way > 0) return {};
  Processor alone(*sequential_, layout, false);
  program(alone);
  Processor pe(*machine_, layout, executes_);
  Cells cells = program(pe);
  pe.account.sequential = alone.account.array_seconds();
  account += pe.account;
  return {executes_ ? std::move(cells) : Cells(), machine_->specification().floating_point ? 0 : pe.result_bits};
}

void Ledger::leave_to_host(Index operations, Index cells_moved) {
  account.host += seconds_of(static_cast<double>(operations) * machine_->specification().host_price);
  account.basis = Basis::extrapolated;
  note_load(cells_moved);
}

void Ledger::note_load(Index cells) {
  if (checks_under_way == 0)
    account.load += seconds_of(static_cast<double>(cells) * machine_->specification().load_price);
}

}  // namespace cnum::sim
