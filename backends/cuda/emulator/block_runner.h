#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "backends/cuda/emulator/emulator.h"
#include "backends/cuda/emulator/fiber.h"

namespace cnum::cuda {

inline constexpr std::align_val_t kDeviceAlignment{256};

struct AlignedDelete {
  void operator()(void* memory) const { ::operator delete(memory, kDeviceAlignment); }
};

// Fills it with what is NaN at either precision.
void poison(void* memory, std::size_t bytes);

// Runs one block of a launch: a warp at a time as far as its next barrier, and its threads in turn between shuffles.
class BlockRunner final : public EmulatedBlock {
 public:
  struct Job {
    Launch shape;
    std::function<void(const EmulatedThread&)> body;
    bool waits = true;  // If not, its threads need no fibers.
  };

  BlockRunner(const EmulatorOptions& options, Emulator::Record& record) : options_(options), record_(record) {}

  // `job` lasts until the block has ended.
  void begin(const Job& job, int block);
  // Tells whether the block has ended. If not, it waits for other blocks.
  bool resume();
  // Whether its threads did not all wait at the same barriers and shuffles.
  bool is_misused() const { return is_misused_; }

  bool wait(int thread, const BarrierSite& site, bool vote) override;
  unsigned long long shuffle(int thread, unsigned long long value, int places) override;
  void await_other_blocks(int thread) override;

 private:
  enum class State : std::uint8_t { ready, at_shuffle, at_barrier, awaits_blocks, ended };

  int in_order(int i, int count) const { return options_.backward ? count - 1 - i : i; }
  void pause(int thread, State state);
  // Tells whether a thread of it awaits other blocks.
  bool run_warp(int first);

  const EmulatorOptions& options_;
  Emulator::Record& record_;
  const Job* job_ = nullptr;
  std::unique_ptr<void, AlignedDelete> memory_;
  std::deque<Fiber> fibers_;
  std::vector<State> states_;
  // By turns, so that a thread can offer its next value while others still read its last.
  std::array<std::array<unsigned long long, kWarp>, 2> offered_{};
  int turn_ = 0;
  BarrierSite site_;  // Where the threads of this round wait.
  int waiting_ = 0;
  bool votes_ = true;
  bool verdict_ = true;         // Of the round before.
  bool has_given_way_ = false;  // Since the last barrier.
  bool is_misused_ = false;
};

}  // namespace cnum::cuda
