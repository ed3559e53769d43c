#include "backends/cpu/workers.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>

#include "backends/base/interrupts.h"

namespace cnum::cpu {

struct Workers::Arena {
  explicit Arena(int count) : threads(count) {
    if (count > tbb::info::default_concurrency()) permit.emplace(tbb::global_control::max_allowed_parallelism, count);
  }

  std::optional<tbb::global_control> permit;  // For more threads than cores.
  tbb::task_arena threads;
};

Workers::Workers(int threads) : threads_(threads) {}
Workers::~Workers() = default;

int Workers::count_for(double operations) {
  constexpr double kWorthSharing = 2e6;  // About 0.1 ms, several times the cost of waking a thread.
  if (operations < kWorthSharing) return 1;
  if (threads_ == 0) threads_ = tbb::info::default_concurrency();
  return threads_;
}

void Workers::for_each(Index tasks, int threads, const Task& task) {
  const auto check_and_run = [&](Index index, int worker) {
    if (index > 0) check_interrupt();
    task(index, worker);
  };
  if (threads == 1 || tasks <= 1) {
    for (Index index = 0; index < tasks; ++index) check_and_run(index, 0);
    return;
  }
  if (!arena_) arena_ = std::make_unique<Arena>(threads_);
  arena_->threads.execute([&] {
    tbb::parallel_for(
        Index{0}, tasks, [&](Index index) { check_and_run(index, tbb::this_task_arena::current_thread_index()); },
        tbb::simple_partitioner());
  });
}

}  // namespace cnum::cpu
