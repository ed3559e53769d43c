#include "backends/registry.h"

#include <array>

#include "backends/base/error.h"
#include "backends/cpu/cpu.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/emulator/emulator.h"
#include "backends/mpi/cluster.h"
#include "backends/ref/ref.h"
#include "backends/sim/machines/machines.h"
#include "backends/sim/sim.h"

namespace cnum {
namespace {

std::unique_ptr<Backend> make_mc(const BackendOptions& options) { return make_mc_backend(options.threads); }

std::unique_ptr<Backend> make_sim(const BackendOptions& options) {
  return make_sim_backend(make_mc(options), sim::make_machine(options.machine), options.executes_pes, options.seed);
}

std::unique_ptr<Backend> make_cuda(const BackendOptions& options, int local_rank) {
  return make_cuda_backend(cuda::open_gpu(card_for(local_rank, options.device, cuda::count_gpus())));
}

std::unique_ptr<Backend> make_emulated(const BackendOptions& options) {
  if (options.device != 0)
    throw Error("there is no GPU " + std::to_string(options.device) + ": the emulator is GPU 0, and the only one");
  return make_cuda_backend(cuda::make_emulator());
}

std::unique_ptr<Backend> make_mpi(const BackendOptions& options) {
  return make_mpi_backend("mpi", [&](int) { return options.threads > 1 ? make_mc(options) : make_cpu_backend(); });
}

std::unique_ptr<Backend> make_mpi_cuda(const BackendOptions& options) {
  return make_mpi_backend("mpi:cuda", [&](int local_rank) { return make_cuda(options, local_rank); });
}

std::unique_ptr<Backend> make_mpi_emulated(const BackendOptions& options) {
  return make_mpi_backend("mpi:cuda-emu", [&](int) { return make_emulated(options); });
}

constexpr std::array kBackends{
    BackendEntry{"mc", "SIMD on all cores", make_mc},
    BackendEntry{"tbb", "the same as mc", make_mc},
    BackendEntry{"cpu", "SIMD on one thread", [](const BackendOptions&) { return make_cpu_backend(); }},
    BackendEntry{.name = "cuda",
                 .summary = "an NVIDIA GPU",
                 .make = [](const BackendOptions& options) { return make_cuda(options, 0); },
                 .has_cards = true},
    BackendEntry{
        .name = "mpi", .summary = "the ranks of mpirun, each on one thread", .make = make_mpi, .is_cluster = true},
    BackendEntry{.name = "mpi:cuda",
                 .summary = "the ranks of mpirun, each on a GPU",
                 .make = make_mpi_cuda,
                 .has_cards = true,
                 .is_cluster = true},
    BackendEntry{"sim", "as mc, and says what it would cost on --machine", make_sim},
    BackendEntry{.name = "cuda-emu",
                 .summary = "the GPU's kernels on the CPU, slowly, for tests",
                 .make = make_emulated,
                 .has_cards = true},
    BackendEntry{.name = "mpi:cuda-emu",
                 .summary = "the ranks of mpirun, each on cuda-emu",
                 .make = make_mpi_emulated,
                 .has_cards = true,
                 .is_cluster = true},
    BackendEntry{"ref", "plain loops that define every result",
                 [](const BackendOptions&) { return make_ref_backend(); }},
};

}  // namespace

int card_for(int local_rank, int first, int cards) { return first < cards ? (first + local_rank) % cards : first; }

void check_machine(const std::string& machine) { sim::make_machine(machine); }

std::span<const BackendEntry> backends() { return kBackends; }

}  // namespace cnum
