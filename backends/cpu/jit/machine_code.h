#pragma once

#include <cstddef>
#include <memory>

#include "backends/cpu/jit/vector_code.h"

namespace cnum::cpu::jit {

// A loop over rounds of VectorCode, in executable memory.
class MachineCode {
 public:
  // `ends` has, for each view, the place just past its first row's last round; the call may change them. `row_bytes`
  // is a whole number of rounds. `upcoming` is likewise the end of a row that will soon be needed.
  using Entry = void (*)(const void* numbers, std::byte** ends, std::int64_t row_bytes, std::int64_t rounds_down,
                         const std::byte* upcoming);

  // `pitches` are the bytes from row to row of each view. Null if the system refuses executable memory.
  static std::shared_ptr<const MachineCode> make(const VectorCode& code, std::span<const std::int64_t> pitches);

  MachineCode(void* memory, std::size_t bytes) : memory_(memory), bytes_(bytes) {}
  MachineCode(const MachineCode&) = delete;
  MachineCode& operator=(const MachineCode&) = delete;
  ~MachineCode();

  Entry entry() const { return reinterpret_cast<Entry>(memory_); }

 private:
  void* memory_;
  std::size_t bytes_;
};

// Writes the loop to `memory`. False on a processor that there is no emitter for.
bool emit(const VectorCode& code, std::span<const std::int64_t> pitches, void* memory, std::size_t bytes);

}  // namespace cnum::cpu::jit
