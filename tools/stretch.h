#pragma once

#include <algorithm>

#include "cnum/cnum.h"

namespace cnum {

// For a watcher that tells of progress: about half a second's steps, but enough for a back end to take many in its
// cache.
inline std::int64_t steps_between_looks(const Step& step) {
  constexpr std::int64_t kUpdatesUnseen = 1'000'000'000;
  constexpr std::int64_t kLeastSteps = 32;
  constexpr std::int64_t kMostSteps = 1024;
  return std::clamp(kUpdatesUnseen / step.cells, kLeastSteps, kMostSteps);
}

}  // namespace cnum
