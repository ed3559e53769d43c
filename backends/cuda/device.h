// All that the back end asks of a GPU or of the emulator. Work takes effect in the order in which it was asked for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "backends/cuda/kernels/calls.h"

namespace cnum::cuda {

// What every card from compute capability 7.5 on allows, without asking for more shared memory.
inline constexpr Index kMaxBlocks = (Index{1} << 31) - 1;
inline constexpr int kMaxThreads = 1024;
inline constexpr std::size_t kMaxSharedBytes = std::size_t{48} << 10;
inline constexpr std::size_t kMaxArgumentBytes = 4096;
static_assert(sizeof(Call) <= kMaxArgumentBytes);

// Grids and blocks have one dimension, as the others are limited to 65535 blocks.
struct Launch {
  Index blocks = 1;
  int threads = 1;
  std::size_t shared_bytes = 0;
};

struct Transfer {
  enum class Way : std::uint8_t { to_device, to_host, within_device };
  Way way;
  void* to;
  const void* from;
  std::size_t row_bytes;
  std::size_t rows = 1;
  std::size_t to_pitch = row_bytes;
  std::size_t from_pitch = row_bytes;
};

class Device {
 public:
  struct Description {
    std::string backend;
    std::string model;
    int processors = 1;
    std::size_t memory_bytes = 0;
  };

  virtual ~Device() = default;

  virtual const Description& description() const = 0;

  // Aligned to 256 bytes; null if there is no room.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;
  // Says that what the memory holds will not be read again.
  virtual void forget(void* /*memory*/, std::size_t /*bytes*/) {}

  // The host's side of it is done with on return.
  virtual void copy(const Transfer& transfer) = 0;
  // Throws Error if the launch passes a limit of CUDA's or of the kernel's.
  void launch(const Launch& shape, const Call& call);
  virtual void synchronize() = 0;

 private:
  // Each device lies in a module, whose own copy of check_interrupt() would do nothing. So launch() makes that check.
  virtual void start(const Launch& shape, const Call& call) = 0;
};

// The first GPU. Throws Error, saying why, if there is none to use.
std::shared_ptr<Device> open_gpu();

// What open_gpu() calls in the module that holds the kernels and the CUDA runtime. The caller owns the result.
extern "C" __attribute__((visibility("default"))) Device* cnum_open_gpu();

}  // namespace cnum::cuda
