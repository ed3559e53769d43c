#include "backends/cuda/jit/compiler_queue.h"

#include <chrono>

#include "backends/base/interrupts.h"
#include "backends/cuda/jit/kernel_cache.h"

namespace cnum::cuda {

CompiledKernel compile_best(const KernelVersions& versions, const std::function<Binary(const std::string&)>& compile) {
  CompiledKernel best;
  for (int version = 0; std::optional<KernelSource> source = versions(version); ++version) {
    Binary binary = compile(source->text);
    best = {version, std::move(*source), std::move(binary)};
    if (!best.binary.spills) break;
  }
  return best;
}

CompilerQueue::~CompilerQueue() {
  for (const auto& job : jobs_) job.wait();
}

std::shared_future<CompiledKernel> CompilerQueue::start(KernelVersions versions) {
  std::erase_if(jobs_,
                [](const auto& job) { return job.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  return jobs_.emplace_back(std::async(std::launch::async, [this, versions = std::move(versions)] {
    return compile_best(versions, [&](const std::string& source) { return compile_cached(compiler(), source); });
  }));
}

void CompilerQueue::wait() {
  for (; !jobs_.empty(); jobs_.pop_back()) {
    while (jobs_.back().wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) check_interrupt();
  }
}

const Compiler& CompilerQueue::compiler() {
  const std::scoped_lock lock(opening_);
  if (!compiler_) compiler_ = capability_ > 0 ? open_nvrtc(capability_) : open_host_compiler();
  return *compiler_;
}

}  // namespace cnum::cuda
