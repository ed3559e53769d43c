#include "backends/cuda/device.h"

#include "backends/base/error.h"
#include "backends/base/interrupts.h"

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

}  // namespace cnum::cuda
