#include "backends/cpu/jit/machine_code.h"

#include <sys/mman.h>

#include <algorithm>
#include <list>
#include <mutex>

namespace cnum::cpu::jit {
namespace {

// The loops that were asked for last, by any thread of the process.
class CodeCache {
 public:
  // Never destroyed, since a static back end may run at any time during exit.
  static CodeCache& instance() {
    static CodeCache& cache = *new CodeCache;
    return cache;
  }

  std::shared_ptr<const MachineCode> find(const VectorCode& code, std::span<const std::int64_t> pitches) {
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return entry.code == code && std::ranges::equal(entry.pitches, pitches); });
    if (known == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, known);
    return known->made;
  }

  void add(const VectorCode& code, std::span<const std::int64_t> pitches, std::shared_ptr<const MachineCode> made) {
    constexpr std::size_t kMostEntries = 256;
    const std::lock_guard lock(mutex_);
    entries_.push_front({code, {pitches.begin(), pitches.end()}, std::move(made)});
    if (entries_.size() > kMostEntries) entries_.pop_back();
  }

 private:
  struct Entry {
    VectorCode code;
    std::vector<std::int64_t> pitches;
    std::shared_ptr<const MachineCode> made;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace

// The memory is never writable and executable at once.
std::shared_ptr<const MachineCode> MachineCode::make(const VectorCode& code, std::span<const std::int64_t> pitches) {
  if (std::shared_ptr<const MachineCode> known = CodeCache::instance().find(code, pitches)) return known;
  // A node may spill and fetch for each operand, and no instruction has over 12 bytes. Pages that stay empty are free.
  const std::size_t bytes = 4096 + 32 * pitches.size() + 384 * code.nodes.size();
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  auto made = std::make_shared<const MachineCode>(memory, bytes);
  if (!emit(code, pitches, memory, bytes) || mprotect(memory, bytes, PROT_READ | PROT_EXEC) != 0) return nullptr;
  CodeCache::instance().add(code, pitches, made);
  return made;
}

MachineCode::~MachineCode() { munmap(memory_, bytes_); }

}  // namespace cnum::cpu::jit
