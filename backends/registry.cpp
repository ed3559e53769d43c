#include "backends/registry.h"

#include <array>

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
  return make_sim_backend(make_mc(options), sim::make_machine(options.machine), options.executes_pes);
}

constexpr std::array kBackends{
    BackendEntry{"mc", "SIMD on all cores", make_mc},
    BackendEntry{"tbb", "the same as mc", make_mc},
    BackendEntry{"cpu", "SIMD on one thread", [](const BackendOptions&) { return make_cpu_backend(); }},
    BackendEntry{"cuda", "an NVIDIA GPU", [](const BackendOptions&) { return make_cuda_backend(cuda::open_gpu()); }},
    BackendEntry{"mpi", "the ranks of mpirun, each on one thread",
                 [](const BackendOptions& options) {
                   return make_mpi_backend(options.threads > 1 ? make_mc(options) : make_cpu_backend());
                 }},
    BackendEntry{"sim", "as mc, and says what it would cost on --machine", make_sim},
    BackendEntry{"cuda-emu", "the GPU's kernels on the CPU, slowly, for tests",
                 [](const BackendOptions&) { return make_cuda_backend(cuda::make_emulator()); }},
    BackendEntry{"ref", "plain loops that define every result",
                 [](const BackendOptions&) { return make_ref_backend(); }},
};

}  // namespace

void check_machine(const std::string& machine) { sim::make_machine(machine); }

std::span<const BackendEntry> backends() { return kBackends; }

}  // namespace cnum
