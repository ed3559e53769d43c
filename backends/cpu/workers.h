#pragma once

#include <functional>
#include <memory>

#include "backends/base/shape.h"

namespace cnum::cpu {

// The threads of a back end. TBB is not touched until some work is worth sharing.
class Workers {
 public:
  // `worker` is below the count given to for_each(), and no two tasks that run at once have the same.
  using Task = std::function<void(Index task, int worker)>;

  // `threads` of 0 means all cores.
  explicit Workers(int threads);
  ~Workers();

  // How many threads to give to work of about that many operations on single cells.
  int count_for(double operations);

  // `threads` comes from count_for(). An exception from a task is passed on.
  void for_each(Index tasks, int threads, const Task& task);

 private:
  struct Arena;

  int threads_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace cnum::cpu
