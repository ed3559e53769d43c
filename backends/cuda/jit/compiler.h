// Compilers of CUDA source at run time.
#pragma once

#include <memory>
#include <string>

namespace cnum::cuda {

struct Binary {
  std::string code;
  bool spills = false;  // Whether values that should be in registers are in memory.
  // Only NVRTC gives these, and the cache keeps neither.
  int registers = 0;
  std::string ptx;
};

// Its functions may be called from any thread.
class Compiler {
 public:
  virtual ~Compiler() = default;

  // All but the source that decides a binary: the compiler's version, its options and its target.
  virtual std::string identity() const = 0;
  // Throws Error with the compiler's complaint.
  virtual Binary compile(const std::string& source) const = 0;
};

// For cards of that compute capability, such as 90. It needs no GPU. Throws Error if NVRTC does not load.
std::unique_ptr<Compiler> open_nvrtc(int capability);

// The host's `c++`, for the emulator. Throws Error if there is none.
std::unique_ptr<Compiler> open_host_compiler();

// What open_nvrtc() calls in NVRTC's module. The caller owns the result.
extern "C" __attribute__((visibility("default"))) Compiler* cnum_open_nvrtc(int capability);

}  // namespace cnum::cuda
