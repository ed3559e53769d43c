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
      []<class Arguments>(const Arguments&) {
        static_assert(Arguments::kThreads <= kMaxThreads);
        return Arguments::kThreads;
      },
      call);
  check_range("blocks", shape.blocks, 1, kMaxBlocks);
  check_range("threads a block", shape.threads, 1, most_threads);
  check_range("bytes of shared memory", static_cast<Index>(shape.shared_bytes), 0, kMaxSharedBytes);
  check_interrupt();
  start(shape, call);
}

void Device::launch(const Kernel& kernel, Index blocks, std::span<const std::byte> arguments, Blocks kind) {
  check_range("blocks", blocks, 1, kind == Blocks::cooperative ? kernel.resident_blocks : kMaxBlocks);
  check_range("threads a block", kernel.threads, kWarp, kMaxThreads);
  check_range("bytes of shared memory", static_cast<Index>(kernel.shared_bytes), 0,
              static_cast<Index>(description().shared_bytes));
  check_range("bytes of arguments", std::ssize(arguments), 1, kMaxArgumentBytes);
  check_interrupt();
  start(kernel, blocks, arguments, kind);
}

std::shared_ptr<Device> open_gpu(int card, double patience) {
  return std::shared_ptr<Device>(CNUM_IN_MODULE("cnum_gpu", cnum_open_gpu)(card, patience));
}

int count_gpus() { return CNUM_IN_MODULE("cnum_gpu", cnum_count_gpus)(); }

std::shared_ptr<Emulator> make_emulator(const EmulatorOptions& options) {
  return std::shared_ptr<Emulator>(CNUM_IN_MODULE("cnum_emulator", cnum_make_emulator)(options));
}

}  // namespace cnum::cuda
