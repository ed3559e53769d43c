// Lists of cells, filtered and sorted. A thread takes a short run of a list in order, so ties keep their order and no
// thread waits for another.
#pragma once

#include <cstring>

#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/kernels/platform.h"

namespace CNUM_KERNELS {

// Ascends in the order of outranks().
template <class Real>
CNUM_DEVICE auto rank_key(Real value) {
  using Key = std::conditional_t<sizeof(Real) == sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;
  if (std::isnan(value)) return static_cast<Key>(~Key{0});
  Key bits = 0;
  if (value != 0) memcpy(&bits, &value, sizeof bits);  // -0 ties with 0.
  return static_cast<Key>(value < 0 ? bits : bits ^ (~Key{0} >> 1));
}

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Compact>& call, const Thread& thread) {
  const Index mine = Index{thread.block()} * thread.threads() + thread.index();
  if (mine >= call.runs) return;
  if (call.compacted == nullptr) {
    for (int bucket = 0; bucket < call.buckets; ++bucket) call.places[bucket * call.runs + mine] = 0;
  }
  const auto* image = static_cast<const Real*>(call.image);
  for (Index item = mine * Compact::kRun; item < (mine + 1) * Compact::kRun && item < call.count; ++item) {
    Index cell = item;
    Index bucket = 0;
    if (call.list != nullptr) {
      cell = call.list[item];
      bucket = static_cast<Index>(rank_key(image[cell]) >> call.shift) & (call.buckets - 1);
    } else if (!(image[cell] > 0)) {
      continue;
    }
    const Index place = call.places[bucket * call.runs + mine]++;
    if (call.compacted != nullptr) call.compacted[place] = cell;
  }
}

CNUM_DEVICE void run(const Tally& call, const Thread& thread) {
  const Index mine = Index{thread.block()} * thread.threads() + thread.index();
  if (mine * Tally::kRun >= call.count) return;
  Index total = call.spreads && mine > 0 ? call.totals[mine] : 0;
  for (Index item = mine * Tally::kRun; item < (mine + 1) * Tally::kRun && item < call.count; ++item) {
    const Index own = call.numbers[item];
    if (call.spreads) call.numbers[item] = total;
    total += own;
  }
  if (!call.spreads) call.totals[mine] = total;
}

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Tabulate>& call, const Thread& thread) {
  const Index item = Index{thread.block()} * thread.threads() + thread.index();
  if (item >= call.count) return;
  const Index cell = call.list[item];
  const Index row = cell / call.width;
  Real* entries = static_cast<Real*>(call.table) + item * Selection::kColumns;
  entries[0] = static_cast<Real>(row);
  entries[1] = static_cast<Real>(cell % call.width);
  entries[2] = static_cast<const Real*>(call.values)[cell];
}

}  // namespace CNUM_KERNELS
