#pragma once

#include <atomic>
#include <vector>

#include "backends/cpu/workers.h"
#include "backends/ir/map.h"

namespace cnum::cpu {

// The largest of value(piece, thread), or the first found that is not below `enough`. It looks at piece `hint` first,
// and then outward from there, as a wave moves only a little between two looks. `hint` is set to any find.
template <class Value>
double largest_of_pieces(Workers& workers, Index pieces, int threads, double enough, Index& hint, const Value& value) {
  constexpr Index kPiecesATask = 8;
  std::vector<double> largest(threads, value(hint, 0));
  if (!(largest.front() < enough)) return largest.front();
  std::atomic<Index> found = hint;
  workers.for_each(divide_up(pieces - 1, kPiecesATask), threads, [&](Index task, int thread) {
    for (Index rank = 1 + task * kPiecesATask; rank <= std::min(pieces - 1, (task + 1) * kPiecesATask) && found == hint;
         ++rank) {
      const Index piece = (hint + (rank % 2 == 1 ? (rank + 1) / 2 : pieces - rank / 2)) % pieces;
      largest[thread] = folded(Reduction::max, largest[thread], value(piece, thread));
      if (!(largest[thread] < enough)) found = piece;
    }
  });
  hint = found;
  for (const double part : largest) largest.front() = folded(Reduction::max, largest.front(), part);
  return largest.front();
}

}  // namespace cnum::cpu
