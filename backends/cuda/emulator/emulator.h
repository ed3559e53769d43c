// A Device that runs the kernels' own source on the CPU, one block at a time, so that they can be tested anywhere.
// Memory that nothing has written holds NaN.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "backends/cuda/device.h"
#include "backends/cuda/emulator/thread.h"

namespace cnum::cuda {

struct EmulatorOptions {
  bool backward = false;  // The order of blocks, and of threads between barriers.
  int processors = 2;     // Only guides the choice of tiles: more means more repeated work.
  std::size_t memory_bytes = std::size_t{4} << 30;
  std::optional<BarrierSite> removed_barrier;  // Threads pass it as if it were not there.
  std::size_t shared_bytes = std::size_t{64} << 10;
  // As Device::Description's. A GPU would take this long over a dozen small launches; 0 generates every kernel.
  double patience = 5e-5;
  bool has_transforms = true;  // If not, it is as a machine without cuFFT.
};

class Emulator : public Device {
 public:
  struct Record {
    std::vector<std::size_t> launches;  // Counts, by the kernel's index in Call.
    std::size_t generated_launches = 0;
    std::size_t loads = 0;  // Of generated kernels.
    std::size_t transforms = 0;
    std::size_t uploads = 0;
    std::size_t uploaded_bytes = 0;
    std::size_t downloads = 0;
    std::size_t downloaded_bytes = 0;
    std::size_t allocations = 0;
    std::size_t bytes_in_use = 0;
    std::vector<BarrierSite> barrier_sites;
  };

  virtual const Record& record() const = 0;
};

std::shared_ptr<Emulator> make_emulator(const EmulatorOptions& options = {});

// What make_emulator() calls in the emulator's module. The caller owns the result.
extern "C" __attribute__((visibility("default"))) Emulator* cnum_make_emulator(const EmulatorOptions& options);

}  // namespace cnum::cuda
