#include "backends/cuda/jit/generated_kernel.h"

#include <utility>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"

namespace cnum::cuda {

const Kernel* GeneratedKernel::ready(double seconds) {
  const Device::Description& device = context_.device().description();
  seconds_ += seconds;
  if (versions_ && seconds_ > device.patience) job_ = context_.compilers().start(std::exchange(versions_, nullptr));
  if (!job_.valid()) return kernel_.get();
  if (device.is_emulated() || device.patience == 0) {
    context_.compilers().wait();  // So that a test knows which kernel runs.
    check_interrupt();            // Ctrl-C ends the compiler too, which is no failure to speak of.
  }
  if (job_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return nullptr;
  const std::shared_future<CompiledKernel> job = std::exchange(job_, {});
  try {
    const auto& [version, source, binary] = job.get();
    if (source.text.empty()) return nullptr;  // There is no version.
    kernel_ = context_.device().load(binary.code, source.threads, source.shared_bytes);
    version_ = version;
  } catch (const Error& error) {
    context_.say_once(std::string("networks and loops run slowly, as no kernel can be generated: ") + error.what());
  }
  return kernel_.get();
}

}  // namespace cnum::cuda
