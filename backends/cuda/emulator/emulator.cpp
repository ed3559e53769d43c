#include "backends/cuda/emulator/emulator.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <new>
#include <utility>

#include "backends/base/error.h"
#include "backends/cuda/emulator/fiber.h"
#include "backends/cuda/emulator/kernels.h"

namespace cnum::cuda {
namespace {

constexpr std::align_val_t kAlignment{256};

// All bits set is NaN at either precision.
void poison(void* memory, std::size_t bytes) { std::memset(memory, 0xff, bytes); }

struct AlignedDelete {
  void operator()(void* memory) const { ::operator delete(memory, kAlignment); }
};

// Runs each thread of a block in turn as far as its next barrier.
class BlockRunner final : public EmulatedBlock {
 public:
  BlockRunner(const EmulatorOptions& options, Emulator::Record& record) : options_(options), record_(record) {}

  void run(const Launch& shape, const Call& call) {
    // Exactly as large as was asked for, so that AddressSanitizer sees an overrun.
    const std::unique_ptr<void, AlignedDelete> memory(::operator new(shape.shared_bytes, kAlignment));
    shared = memory.get();
    blocks = static_cast<int>(shape.blocks);
    threads = shape.threads;
    call_ = &call;
    on_fibers_ = std::visit([]<class Kernel>(const Kernel&) { return Kernel::kHasBarriers; }, call);
    for (int i = 0; i < blocks; ++i) {
      number = in_order(i, blocks);
      poison(shared, shape.shared_bytes);
      if (on_fibers_) {
        run_on_fibers();
      } else {
        for (int k = 0; k < threads; ++k) run_emulated(call, {*this, in_order(k, threads)});
      }
      if (std::exchange(misused_, false)) {
        throw Error("in a CUDA kernel, the threads of a block did not all wait at the same barrier");
      }
    }
  }

  bool wait(int thread, const BarrierSite& site, bool vote) override {
    if (site == options_.removed_barrier) return vote;
    if (waiting_++ == 0) site_ = site;
    misused_ = misused_ || site != site_ || !on_fibers_;
    votes_ = votes_ && vote;
    if (on_fibers_) fibers_[thread].pause();
    return verdict_;
  }

 private:
  int in_order(int i, int count) const { return options_.backward ? count - 1 - i : i; }

  void run_on_fibers() {
    for (auto thread = static_cast<int>(fibers_.size()); thread < threads; ++thread) {
      fibers_.emplace_back(thread, [this, thread] { run_emulated(*call_, {*this, thread}); });
    }
    ended_.assign(threads, 0);
    while (true) {
      waiting_ = 0;
      votes_ = true;
      for (int k = 0; k < threads; ++k) {
        const int thread = in_order(k, threads);
        if (ended_[thread] == 0) ended_[thread] = fibers_[thread].resume() ? 1 : 0;
      }
      if (waiting_ == 0) return;
      misused_ = misused_ || waiting_ != threads;
      verdict_ = votes_;
      ++record_.barriers_passed;
      if (std::ranges::count(record_.barrier_sites, site_) == 0) record_.barrier_sites.push_back(site_);
    }
  }

  EmulatorOptions options_;
  Emulator::Record& record_;
  const Call* call_ = nullptr;
  bool on_fibers_ = false;
  std::deque<Fiber> fibers_;
  std::vector<std::uint8_t> ended_;
  BarrierSite site_;  // Where the threads of this round wait.
  int waiting_ = 0;
  bool votes_ = true;
  bool verdict_ = true;  // Of the round before.
  bool misused_ = false;
};

class FiberEmulator final : public Emulator {
 public:
  explicit FiberEmulator(const EmulatorOptions& options)
      : description_{"cuda-emu", "the emulator", options.processors, options.memory_bytes}, runner_(options, record_) {}

  const Description& description() const override { return description_; }
  const Record& record() const override { return record_; }

  void* allocate(std::size_t bytes) override {
    if (bytes > description_.memory_bytes - record_.bytes_in_use) return nullptr;
    void* memory = ::operator new(bytes, kAlignment, std::nothrow);
    if (memory == nullptr) return nullptr;
    poison(memory, bytes);
    ++record_.allocations;
    record_.bytes_in_use += bytes;
    return memory;
  }

  void release(void* memory, std::size_t bytes) noexcept override {
    AlignedDelete()(memory);
    record_.bytes_in_use -= bytes;
  }

  void forget(void* memory, std::size_t bytes) override { poison(memory, bytes); }

  void copy(const Transfer& transfer) override {
    const auto& [way, to, from, row_bytes, rows, to_pitch, from_pitch] = transfer;
    for (std::size_t row = 0; row < rows; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch,
                  row_bytes);
    }
    if (way == Transfer::Way::to_device) ++record_.uploads;
    if (way != Transfer::Way::to_host) return;
    ++record_.downloads;
    record_.downloaded_bytes += rows * row_bytes;
  }

  void synchronize() override {}

 private:
  void start(const Launch& shape, const Call& call) override {
    ++record_.launches[call.index()];
    runner_.run(shape, call);
  }

  Description description_;
  Record record_{.launches = std::vector<std::size_t>(std::variant_size_v<Call>)};
  BlockRunner runner_;
};

}  // namespace

Emulator* cnum_make_emulator(const EmulatorOptions& options) { return new FiberEmulator(options); }

}  // namespace cnum::cuda
