#include "backends/interface/account.h"

#include <algorithm>

namespace cnum {

Account& Account::operator+=(const Account& more) {
  compute += more.compute;
  communication += more.communication;
  memory += more.memory;
  host += more.host;
  load += more.load;
  sequential += more.sequential;
  bits_per_pe = std::max(bits_per_pe, more.bits_per_pe);
  basis = std::max(basis, more.basis);
  if (!more.map.empty()) map = more.map;
  warnings.insert(more.warnings.begin(), more.warnings.end());
  if (!more.done_by.empty()) done_by = more.done_by;
  gathered |= more.gathered;
  return *this;
}

}  // namespace cnum
