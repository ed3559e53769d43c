#include "backends/cuda/device.h"

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "backends/base/module.h"
#include "backends/cuda/emulator/emulator.h"

namespace cnum::cuda {
namespace {

void check_range(const char* what, Index count, Index least, Index most) {
  if (count >= least && count <= most) return;
  throw Error("a CUDA launch asks for " + std::to_string(count) + " " + what + ", and may have from " +
              std::to_string(least) + " to " + std::to_string(most));
}

}  // namespace

void Device::launch(const Launch& shape, const Call& call) {
  const int most_threads = std::visit(
      []<class Kernel>(const Kernel&) {
        static_assert(Kernel::kThreads <= kMaxThreads);
        return Kernel::kThreads;
      },
      call);
  check_range("blocks", shape.blocks, 1, kMaxBlocks);
  check_range("threads a block", shape.threads, 1, most_threads);
  check_range("bytes of shared memory", static_cast<Index>(shape.shared_bytes), 0, kMaxSharedBytes);
  check_interrupt();
  start(shape, call);
}

std::shared_ptr<Device> open_gpu() { return std::shared_ptr<Device>(CNUM_IN_MODULE("cnum_gpu", cnum_open_gpu)()); }

std::shared_ptr<Emulator> make_emulator(const EmulatorOptions& options) {
  return std::shared_ptr<Emulator>(CNUM_IN_MODULE("cnum_emulator", cnum_make_emulator)(options));
}

}  // namespace cnum::cuda
