#include "backends/cpu/workers.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "backends/base/container.h"
#include "backends/base/interrupts.h"

// Null unless ThreadSanitizer is linked in.
extern "C" {
[[gnu::weak]] void __tsan_acquire(void* token);
[[gnu::weak]] void __tsan_release(void* token);
}

namespace cnum::cpu {
namespace {

// Tells ThreadSanitizer of the order that TBB keeps, which it cannot see. Each worker has a token: the caller gives up
// all at the fork and takes them back at the join, and a task holds that of its worker.
template <void (*kOnEntry)(void*), void (*kOnExit)(void*)>
class Handover {
 public:
  explicit Handover(std::span<char> tokens) : tokens_(tokens) { tell(kOnEntry); }
  ~Handover() { tell(kOnExit); }

 private:
  void tell(void (*event)(void*)) const {
    if (event == nullptr) return;
    for (char& token : tokens_) event(&token);
  }

  std::span<char> tokens_;
};

}  // namespace

struct Workers::Arena {
  explicit Arena(int count) : threads(count), tokens(count) {
    if (count > tbb::info::default_concurrency()) permit.emplace(tbb::global_control::max_allowed_parallelism, count);
  }

  std::optional<tbb::global_control> permit;  // For more threads than cores.
  tbb::task_arena threads;
  std::vector<char> tokens;
};

Workers::Workers(int threads) : threads_(threads) {}
Workers::~Workers() = default;

int Workers::count_for(double operations) {
  constexpr double kWorthSharing = 2e6;  // About 0.1 ms, several times the cost of waking a thread.
  if (operations < kWorthSharing) return 1;
  if (threads_ == 0)
    threads_ = static_cast<int>(std::clamp<double>(std::ceil(core_limit()), 1, tbb::info::default_concurrency()));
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
  const auto run_on_worker = [&](Index index) {
    const int worker = tbb::this_task_arena::current_thread_index();
    const Handover<__tsan_acquire, __tsan_release> turn({&arena_->tokens[worker], 1});
    check_and_run(index, worker);
  };
  const Handover<__tsan_release, __tsan_acquire> fork_and_join(arena_->tokens);
  arena_->threads.execute([&] { tbb::parallel_for(Index{0}, tasks, run_on_worker, tbb::simple_partitioner()); });
}

}  // namespace cnum::cpu
