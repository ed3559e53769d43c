// All that the back end asks of a GPU or of the emulator. Work takes effect in the order in which it was asked for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/transforms.h"

namespace cnum::cuda {

// What every card from compute capability 7.5 on allows, without asking for more shared memory.
inline constexpr Index kMaxBlocks = (Index{1} << 31) - 1;
inline constexpr int kMaxThreads = 1024;
inline constexpr std::size_t kMaxSharedBytes = std::size_t{48} << 10;
inline constexpr std::size_t kMaxArgumentBytes = 4096;
static_assert(sizeof(Call) <= kMaxArgumentBytes);

// Seconds of work for one kernel before it is generated. With 0, work also waits for the compiler, as tests want.
inline constexpr double kUsualPatience = 0.01;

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

// A generated kernel that its device has loaded. It must not outlive that.
struct Kernel {
  virtual ~Kernel() = default;

  int threads = 1;
  std::size_t shared_bytes = 0;
  Index resident_blocks = 0;  // The most that a cooperative launch may have.
};

enum class Blocks : std::uint8_t {
  independent,
  cooperative,  // All run at once, so they may wait for each other.
};

class Device {
 public:
  struct Description {
    std::string backend;
    std::string model;
    int processors = 1;
    std::size_t memory_bytes = 0;
    int capability = 0;                          // Such as 90 for an H100; 0 for the emulator.
    std::size_t shared_bytes = kMaxSharedBytes;  // The most for a block of a generated kernel.
    double patience = kUsualPatience;

    bool is_emulated() const { return capability == 0; }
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
  virtual void clear(void* memory, std::size_t bytes) = 0;
  // Throws Error if the launch passes a limit of CUDA's or of the kernel's.
  void launch(const Launch& shape, const Call& call);
  virtual void synchronize() = 0;

  // `code` is a Binary's, from the compiler for this device. Throws Error.
  virtual std::unique_ptr<Kernel> load(const std::string& code, int threads, std::size_t shared_bytes) = 0;
  // `arguments` are the bytes of the kernel's one struct.
  void launch(const Kernel& kernel, Index blocks, std::span<const std::byte> arguments,
              Blocks kind = Blocks::independent);

  // It is slow, and its result must not outlive the device. Throws Error if cuFFT does not load, or fails.
  virtual std::unique_ptr<Transforms> plan_transforms(const TransformSize& size) = 0;

 private:
  // Each device lies in a module, whose own copy of check_interrupt() would do nothing. So launch() makes that check.
  virtual void start(const Launch& shape, const Call& call) = 0;
  virtual void start(const Kernel& kernel, Index blocks, std::span<const std::byte> arguments, Blocks kind) = 0;
};

// The GPU of that number, from 0. Both throw Error, saying why, if there is none to use.
std::shared_ptr<Device> open_gpu(int card = 0, double patience = kUsualPatience);
int count_gpus();

// What those call in the module that holds the kernels and the CUDA runtime. The caller owns the Device.
extern "C" __attribute__((visibility("default"))) Device* cnum_open_gpu(int card, double patience);
extern "C" __attribute__((visibility("default"))) int cnum_count_gpus();

}  // namespace cnum::cuda
