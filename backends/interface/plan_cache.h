#pragma once

#include <algorithm>
#include <list>
#include <utility>

#include "backends/ir/minivm.h"

namespace cnum {

// Whether a plan for the graph is small enough to keep. For a larger one, the work on the cells outweighs the planning.
inline bool is_worth_keeping(const minivm::Graph& graph) {
  constexpr std::size_t kMostParts = 16384;
  std::size_t parts = 8 * graph.nodes.size();
  for (const minivm::Stencil& stencil : graph.stencils) parts += stencil.size();
  return parts <= kMostParts;
}

// Keeps the plans that were used last. Keys hold no parameters, so a statement in a loop finds its plan again.
template <class Key, class Planned>
class PlanCache {
 public:
  // The plan for `key`, from make() if it is new. It is the caller's to use until the next call.
  template <class Make>
  Planned& find(const Key& key, bool keeps, const Make& make) {
    constexpr std::size_t kMostPlans = 256;
    if (std::exchange(first_is_spent_, false)) plans_.pop_front();
    const auto known = std::ranges::find(plans_, key, &std::pair<Key, Planned>::first);
    if (known != plans_.end()) {
      plans_.splice(plans_.begin(), plans_, known);
    } else {
      plans_.emplace_front(key, make());
      first_is_spent_ = !keeps;
      if (plans_.size() > kMostPlans) plans_.pop_back();
    }
    return plans_.front().second;
  }

 private:
  std::list<std::pair<Key, Planned>> plans_;  // The last used is first.
  bool first_is_spent_ = false;
};

}  // namespace cnum
