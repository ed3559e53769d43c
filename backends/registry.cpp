#include "backends/registry.h"

#include <array>

#include "backends/cpu/cpu.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/emulator/emulator.h"
#include "backends/ref/ref.h"

namespace cnum {
namespace {

std::unique_ptr<Backend> make_mc(const BackendOptions& options) { return make_mc_backend(options.threads); }

constexpr std::array kBackends{
    BackendEntry{"mc", "SIMD on all cores", make_mc},
    BackendEntry{"tbb", "the same as mc", make_mc},
    BackendEntry{"cpu", "SIMD on one thread", [](const BackendOptions&) { return make_cpu_backend(); }},
    BackendEntry{"cuda", "an NVIDIA GPU", [](const BackendOptions&) { return make_cuda_backend(cuda::open_gpu()); }},
    BackendEntry{"cuda-emu", "the GPU's kernels on the CPU, slowly, for tests",
                 [](const BackendOptions&) { return make_cuda_backend(cuda::make_emulator()); }},
    BackendEntry{"ref", "plain loops that define every result",
                 [](const BackendOptions&) { return make_ref_backend(); }},
};

}  // namespace

std::span<const BackendEntry> backends() { return kBackends; }

}  // namespace cnum
