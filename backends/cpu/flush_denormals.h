#pragma once

#include <cstdint>

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace cnum::cpu {

// While one lives, this thread treats denormal numbers as zero. A state that decays passes through them, and they can
// be a hundred times slower.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(mode()) { set_mode(saved_ | kFlushBits); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { set_mode(saved_); }

 private:
#if defined(__SSE2__)
  static constexpr std::uint64_t kFlushBits = 0x8040;  // FTZ and DAZ of MXCSR.
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kFlushBits = 1U << 24;  // FZ of FPCR.
  static std::uint64_t mode() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits) : "memory"); }
#else
  static constexpr std::uint64_t kFlushBits = 0;
  static std::uint64_t mode() { return 0; }
  static void set_mode(std::uint64_t /*bits*/) {}
#endif

  std::uint64_t saved_;
};

}  // namespace cnum::cpu
