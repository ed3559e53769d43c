#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <vector>

#include "backends/cuda/jit/compiler.h"

namespace cnum::cuda {

struct KernelSource {
  std::string text;  // It starts with prelude(), and defines a CNUM_KERNEL.
  int threads = 1;
  std::size_t shared_bytes = 0;
};

// The versions of one kernel, the best first; nothing after the last. It is called on another thread.
using KernelVersions = std::function<std::optional<KernelSource>(int version)>;

struct CompiledKernel {
  int version = 0;
  KernelSource source;
  Binary binary;
};

// The first version that spills no registers, or else the last.
CompiledKernel compile_best(const KernelVersions& versions, const std::function<Binary(const std::string&)>& compile);

// Compiles beside the caller, through the cache on disk.
class CompilerQueue {
 public:
  // As Device::Description has it.
  explicit CompilerQueue(int capability) : capability_(capability) {}
  CompilerQueue(const CompilerQueue&) = delete;
  CompilerQueue& operator=(const CompilerQueue&) = delete;
  ~CompilerQueue();

  // The result holds an Error if there is no compiler, or it fails.
  std::shared_future<CompiledKernel> start(KernelVersions versions);
  // Returns when all that was started is done.
  void wait();

 private:
  const Compiler& compiler();

  int capability_;
  std::mutex opening_;
  std::unique_ptr<Compiler> compiler_;
  std::vector<std::shared_future<CompiledKernel>> jobs_;
};

}  // namespace cnum::cuda
