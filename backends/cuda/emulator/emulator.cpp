#include "backends/cuda/emulator/emulator.h"

#include <dlfcn.h>

#include <cstring>
#include <deque>
#include <fstream>
#include <new>
#include <utility>

#include "backends/base/error.h"
#include "backends/base/temporary_folder.h"
#include "backends/cuda/emulator/block_runner.h"
#include "backends/cuda/emulator/kernels.h"
#include "backends/cuda/emulator/plain_transforms.h"

namespace cnum::cuda {
namespace {

// A generated kernel, which the host's compiler has made a shared library.
class Library final : public Kernel {
 public:
  explicit Library(const std::string& code) {
    const TemporaryFolder folder;
    const std::string file = folder.file("kernel.so");
    if (!(std::ofstream(file, std::ios::binary) << code << std::flush)) throw Error("cannot write " + file);
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) throw Error(std::string("a kernel does not load: ") + dlerror());
    entry = reinterpret_cast<decltype(entry)>(dlsym(handle_, "cnum_kernel"));
    argument_bytes = *static_cast<const std::size_t*>(dlsym(handle_, "cnum_argument_bytes"));
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() override { dlclose(handle_); }

  void (*entry)(const void* arguments, const EmulatedThread& thread) = nullptr;
  std::size_t argument_bytes = 0;

 private:
  void* handle_ = nullptr;
};

class FiberEmulator final : public Emulator {
 public:
  explicit FiberEmulator(const EmulatorOptions& options)
      : description_{"cuda-emu", "the emulator",       options.processors, options.memory_bytes,
                     0,          options.shared_bytes, options.patience},
        options_(options) {}

  const Description& description() const override { return description_; }
  const Record& record() const override { return record_; }

  void* allocate(std::size_t bytes) override {
    if (bytes > description_.memory_bytes - record_.bytes_in_use) return nullptr;
    void* memory = ::operator new(bytes, kDeviceAlignment, std::nothrow);
    if (memory == nullptr) return nullptr;
    poison(memory, bytes);
    ++record_.allocations;
    record_.bytes_in_use += bytes;
    return memory;
  }

  void release(void* memory, std::size_t bytes) noexcept override {
    AlignedDelete()(memory);
    record_.bytes_in_use -= bytes;
  }

  void forget(void* memory, std::size_t bytes) override { poison(memory, bytes); }

  void copy(const Transfer& transfer) override {
    const auto& [way, to, from, row_bytes, rows, to_pitch, from_pitch] = transfer;
    for (std::size_t row = 0; row < rows; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch,
                  row_bytes);
    }
    if (way == Transfer::Way::to_device) {
      ++record_.uploads;
      record_.uploaded_bytes += rows * row_bytes;
    }
    if (way != Transfer::Way::to_host) return;
    ++record_.downloads;
    record_.downloaded_bytes += rows * row_bytes;
  }

  void clear(void* memory, std::size_t bytes) override { std::memset(memory, 0, bytes); }
  void synchronize() override {}

  std::unique_ptr<Kernel> load(const std::string& code, int threads, std::size_t shared_bytes) override {
    auto library = std::make_unique<Library>(code);
    library->threads = threads;
    library->shared_bytes = shared_bytes;
    library->resident_blocks = Index{2} * description_.processors;
    ++record_.loads;
    return library;
  }

  std::unique_ptr<Transforms> plan_transforms(const TransformSize& size) override {
    if (!options_.has_transforms) throw Error("this emulator has no transforms");
    return plan_plain_transforms(size, record_.transforms);
  }

 private:
  void start(const Launch& shape, const Call& call) override {
    ++record_.launches[call.index()];
    const bool waits = std::visit([]<class Arguments>(const Arguments&) { return Arguments::kHasBarriers; }, call);
    run({shape, [&](const EmulatedThread& thread) { run_emulated(call, thread); }, waits}, 1);
  }

  void start(const Kernel& kernel, Index blocks, std::span<const std::byte> arguments, Blocks kind) override {
    const auto& library = static_cast<const Library&>(kernel);
    if (arguments.size() != library.argument_bytes) throw Error("a CUDA launch's arguments do not fit its kernel");
    ++record_.generated_launches;
    run({{blocks, kernel.threads, kernel.shared_bytes},
         [&](const EmulatedThread& thread) { library.entry(arguments.data(), thread); }},
        kind == Blocks::cooperative ? blocks : 1);
  }

  // So many blocks take turns, each running until it ends or waits for the others.
  void run(const BlockRunner::Job& job, Index at_once) {
    while (std::ssize(runners_) < at_once) runners_.emplace_back(options_, record_);
    bool is_misused = false;
    for (Index first = 0; first < job.shape.blocks && !is_misused; first += at_once) {
      std::vector<BlockRunner*> running;
      for (Index i = first; i < first + at_once; ++i) {
        running.push_back(&runners_[i - first]);
        running.back()->begin(job, static_cast<int>(options_.backward ? job.shape.blocks - 1 - i : i));
      }
      while (!running.empty()) {
        std::erase_if(running, [&](BlockRunner* block) {
          const bool has_ended = block->resume();
          is_misused = is_misused || block->is_misused();
          return has_ended;
        });
      }
    }
    if (is_misused) throw Error("in a CUDA kernel, the threads of a block did not all wait at the same barrier");
  }

  Description description_;
  EmulatorOptions options_;
  Record record_{.launches = std::vector<std::size_t>(std::variant_size_v<Call>)};
  std::deque<BlockRunner> runners_;
};

}  // namespace

Emulator* cnum_make_emulator(const EmulatorOptions& options) { return new FiberEmulator(options); }

}  // namespace cnum::cuda
