#include "backends/interface/account.h"

#include <algorithm>

namespace cnum {

Shortfall& Shortfall::operator+=(const Shortfall& more) {
  const std::int64_t total = count + more.count;
  if (more.need > need) *this = more;
  count = total;
  return *this;
}

void Account::warn(const std::string& kind, const Shortfall& shortfall) {
  if (const auto [known, is_new] = warnings.try_emplace(kind, shortfall); !is_new) known->second += shortfall;
}

Account& Account::operator+=(const Account& more) {
  compute += more.compute;
  communication += more.communication;
  memory += more.memory;
  host += more.host;
  load += more.load;
  sequential += more.sequential;
  bits_per_pe = std::max(bits_per_pe, more.bits_per_pe);
  analogue_registers = std::max(analogue_registers, more.analogue_registers);
  note(more.rounding);
  frames += more.frames;
  basis = std::max(basis, more.basis);
  count_basis = std::max(count_basis, more.count_basis);
  if (!more.map.empty()) map = more.map;
  for (const auto& [kind, shortfall] : more.warnings) warn(kind, shortfall);
  if (!more.done_by.empty()) done_by = more.done_by;
  gathered |= more.gathered;
  return *this;
}

}  // namespace cnum
