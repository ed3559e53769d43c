#include "backends/cuda/emulator/block_runner.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace cnum::cuda {

void poison(void* memory, std::size_t bytes) { std::memset(memory, 0xff, bytes); }

void BlockRunner::begin(const Job& job, int block) {
  // Exactly as large as was asked for, so that AddressSanitizer sees an overrun.
  memory_.reset(::operator new(job.shape.shared_bytes, kDeviceAlignment));
  shared = memory_.get();
  poison(shared, job.shape.shared_bytes);
  number = block;
  blocks = static_cast<int>(job.shape.blocks);
  threads = job.shape.threads;
  job_ = &job;
  is_misused_ = false;
  if (!job.waits) return;
  for (auto thread = static_cast<int>(fibers_.size()); thread < threads; ++thread) {
    fibers_.emplace_back(thread, [this, thread] { job_->body({*this, thread}); });
  }
  states_.assign(threads, State::ready);
}

bool BlockRunner::resume() {
  if (!job_->waits) {
    for (int k = 0; k < threads; ++k) job_->body({*this, in_order(k, threads)});
    return true;
  }
  std::ranges::replace(states_, State::awaits_blocks, State::ready);
  const int warps = (threads + kWarp - 1) / kWarp;
  while (true) {
    for (int k = 0; k < warps; ++k) {
      // Other blocks get a turn before the later warps do, as they might on a GPU.
      if (run_warp(kWarp * in_order(k, warps)) && !std::exchange(has_given_way_, true)) return false;
    }
    if (std::ranges::count(states_, State::awaits_blocks) > 0) return false;
    if (waiting_ == 0) return true;
    is_misused_ = is_misused_ || waiting_ != threads;
    waiting_ = 0;
    has_given_way_ = false;
    verdict_ = std::exchange(votes_, true);
    std::ranges::replace(states_, State::at_barrier, State::ready);
    if (std::ranges::count(record_.barrier_sites, site_) == 0) record_.barrier_sites.push_back(site_);
  }
}

bool BlockRunner::run_warp(int first) {
  const int lanes = std::min(kWarp, threads - first);
  const std::span states = std::span(states_).subspan(first, lanes);
  while (true) {
    for (int k = 0; k < lanes; ++k) {
      const int lane = in_order(k, lanes);
      if (states[lane] == State::ready && fibers_[first + lane].resume()) states[lane] = State::ended;
    }
    const auto shuffling = std::ranges::count(states, State::at_shuffle);
    if (shuffling == 0) return std::ranges::count(states, State::awaits_blocks) > 0;
    is_misused_ = is_misused_ || shuffling != kWarp;
    std::ranges::replace(states, State::at_shuffle, State::ready);
    turn_ = 1 - turn_;
  }
}

void BlockRunner::pause(int thread, State state) {
  is_misused_ = is_misused_ || !job_->waits;
  if (!job_->waits) return;
  states_[thread] = state;
  fibers_[thread].pause();
}

bool BlockRunner::wait(int thread, const BarrierSite& site, bool vote) {
  if (site == options_.removed_barrier) return vote;
  if (job_->waits && waiting_++ == 0) site_ = site;
  is_misused_ = is_misused_ || site != site_;
  votes_ = votes_ && vote;
  pause(thread, State::at_barrier);
  return verdict_;
}

unsigned long long BlockRunner::shuffle(int thread, unsigned long long value, int places) {
  std::array<unsigned long long, kWarp>& offered = offered_[turn_];
  const int lane = thread % kWarp;
  offered[lane] = value;
  pause(thread, State::at_shuffle);
  return lane + places >= 0 && lane + places < kWarp ? offered[lane + places] : value;
}

void BlockRunner::await_other_blocks(int thread) { pause(thread, State::awaits_blocks); }

}  // namespace cnum::cuda
