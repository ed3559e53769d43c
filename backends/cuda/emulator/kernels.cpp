#include "backends/cuda/emulator/kernels.h"

#include "backends/cuda/kernels/all.h"

void cnum::cuda::run_emulated(const Call& call, const EmulatedThread& thread) {
  std::visit([&](const auto& arguments) { emulated::run(arguments, thread); }, call);
}
