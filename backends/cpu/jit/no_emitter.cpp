// For a build that generates no code.
#include "backends/cpu/jit/machine_code.h"

namespace cnum::cpu::jit {

bool emit(const VectorCode& /*code*/, std::span<const std::int64_t> /*pitches*/, void* /*memory*/,
          std::size_t /*bytes*/) {
  return false;
}

}  // namespace cnum::cpu::jit
