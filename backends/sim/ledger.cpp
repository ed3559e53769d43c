#include "backends/sim/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backends/sim/machines/machines.h"

namespace cnum::sim {

Ledger::Ledger(std::unique_ptr<Machine> machine, bool executes, std::uint64_t seed)
    : machine_(std::move(machine)), sequential_(sequential(*machine_)), executes_(executes), seed_(seed) {}

Account Ledger::take() {
  if (account.seconds() == 0) leave_to_host(1, 0);
  const std::optional<Index> room = specification().local_bits();
  if (room && account.bits_per_pe > *room)
    account.warn(fmt::format("a PE needs more than its {} bits of memory", *room));
  for (auto& [kind, shortfall] : account.warnings) shortfall.count = 1;
  if (!specification().is_built_in) account.basis = account.count_basis = Basis::extrapolated;
  earlier_seconds_ += account.seconds();
  layout = {};
  return std::exchange(account, {});
}

std::optional<SimulatedMachine> Ledger::machine() const {
  const std::optional<Analogue>& analogue = specification().analogue;
  return SimulatedMachine{.name = specification().name,
                          .pes = specification().pes(),
                          .cycle = specification().cycle,
                          .is_camera = !specification().load,
                          .is_analogue = analogue.has_value(),
                          .rounds_weights = executes_ && analogue,
                          .is_noisy = executes_ && analogue && analogue->has_errors()};
}

Ledger::Outcome Ledger::run(const std::function<Cells(Processor&)>& program) {
  if (checks_under_way > 0) return {};
  Processor alone(*sequential_, layout, false);
  program(alone);
  Processor pe(*machine_, layout, executes_);
  const std::uint64_t chip = split_mix(seed_, 0);
  pe.noise = {chip, split_mix(chip, programs_++)};
  Cells cells = program(pe);
  pe.account.sequential = alone.account.array_seconds();
  account += pe.account;
  return {executes_ ? std::move(cells) : Cells(), specification().floating_point ? 0 : pe.result_bits,
          pe.account.analogue_registers > 0};
}

void Ledger::leave_to_host(Index operations, Index cells_moved) {
  account.host += seconds_of(static_cast<double>(operations) * specification().host_price);
  account.basis = account.count_basis = Basis::extrapolated;
  note_load(cells_moved, specification().readout, specification().word_bits);
}

void Ledger::note_input(Index cells) {
  if (const std::optional<Price>& load = specification().load) note_load(cells, *load, specification().word_bits);
}

void Ledger::note_output(const Shape& shape, bool is_truth) {
  note_load(shape.cells(), specification().readout, is_truth ? 1 : specification().word_bits);
}

void Ledger::note_literal(const ArrayPtr& array) {
  const auto is_priced = [](const std::optional<Price>& price) { return price.has_value(); };
  if (!specification().analogue && std::ranges::all_of(specification().prices, is_priced)) return;
  std::erase_if(literals_, [](const std::weak_ptr<const Array>& known) { return known.expired(); });
  literals_.insert(array);
}

bool Ledger::is_done_ahead(const Map& map) const {
  const auto is_literal = [&](const ArrayPtr& input) { return literals_.contains(input); };
  return !map.inputs.empty() && map.program.stencils.empty() && std::ranges::all_of(map.inputs, is_literal);
}

void Ledger::note_load(Index cells, const Price& price, int bits) {
  if (checks_under_way > 0 || cells == 0) return;
  const Operands word{.bits = bits, .other_bits = bits, .grid = specification().grid()};
  account.load += seconds_of(static_cast<double>(cells) * specification().price(price, word));
}

}  // namespace cnum::sim
