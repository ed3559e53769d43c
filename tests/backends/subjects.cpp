#include "tests/backends/subjects.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <map>

#include "backends/base/error.h"
#include "backends/cuda/cuda.h"
#include "backends/ref/ref.h"
#include "tests/support/sanitized.h"

#ifndef CNUM_GPU_ONLY
#include <hwy/targets.h>

#include "backends/cpu/cpu.h"
#include "backends/cuda/emulator/emulator.h"
#include "backends/mpi/cluster.h"
#endif

namespace cnum::test {
namespace {

#ifndef CNUM_GPU_ONLY
// Has only what a back end must, so all else goes by the defaults.
class BareBackend final : public Backend {
 public:
  BareBackend() : Backend(make_ref_backend()) {}

  std::string_view name() const override { return "bare"; }
  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return own_->allocate(shape, precision);
  }
  ArrayPtr map(const Map& operation) override { return own_->map(operation); }
  double reduce(const Map& cells, Reduction reduction) override { return own_->reduce(cells, reduction); }

 private:
  std::unique_ptr<Backend> own_ = make_cpu_backend();
};
#endif

bool is_under_mpirun() { return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr; }

std::vector<Subject> make_subjects() {
  std::vector<Subject> all;
#if !defined(CNUM_GPU_ONLY) && !defined(CNUM_CPU_ONLY)
  if (is_under_mpirun()) {
    all.push_back({"mpi", make_mpi_backend("mpi", [](int) { return make_cpu_backend(); })});
    const auto make_emulated = [](int) { return make_cuda_backend(cuda::make_emulator({.patience = HUGE_VAL})); };
    all.push_back({"mpi:cuda-emu", make_mpi_backend("mpi:cuda-emu", make_emulated), "", 7});
    return all;
  }
#endif
#ifndef CNUM_GPU_ONLY
  // A CPU back end keeps the kernels that were chosen when it was made.
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    all.push_back({fmt::format("cpu on {}", hwy::TargetName(target)), make_cpu_backend()});
  }
  hwy::SetSupportedTargetsForTest(0);
  all.push_back({"cpu, interpreted", make_cpu_backend(false), "", 2});
  const std::string best_cpu = all.front().name;
  for (const int threads : {2, 7}) all.push_back({fmt::format("mc x {}", threads), make_mc_backend(threads), best_cpu});
  all.push_back({"the defaults", std::make_unique<BareBackend>(), "", 3});
#endif
#if !defined(CNUM_GPU_ONLY) && !defined(CNUM_CPU_ONLY)
  // The number of processors decides the tiles. Each generated kernel takes the host's compiler most of a second.
  for (const bool backward : {false, true}) {
    const auto emulated = [&](double patience) {
      return make_cuda_backend(
          cuda::make_emulator({.backward = backward, .processors = backward ? 8 : 1, .patience = patience}));
    };
    const std::string name = backward ? "cuda-emu backward" : "cuda-emu forward";
    const int stride = !kSanitized ? 1 : backward ? 3 : 2;
    all.push_back({name, emulated(HUGE_VAL), "", stride});
    all.push_back({name + ", generated", emulated(0), name, stride * (backward ? 23 : 29)});
  }
#endif
#ifndef CNUM_CPU_ONLY
  try {
    all.push_back({"cuda", make_cuda_backend(cuda::open_gpu(0, HUGE_VAL))});
    all.push_back({"cuda, generated", make_cuda_backend(cuda::open_gpu(0, 0)), "cuda", 11});
  } catch (const Error& error) {
    std::cout << "skipped on cuda: " << error.what() << '\n';
    if (all.empty()) std::exit(EXIT_FAILURE);  // With no subject, every case would pass.
  }
#endif
  return all;
}

bool matches(double actual, double expected, Observations::Tolerance tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected) || tolerance.relative == 0) return actual == expected;
  return std::abs(actual - expected) <= tolerance.relative * (tolerance.floor + std::abs(expected));
}

Observations observe(Backend& backend, std::uint64_t seed, const Case& run) {
  Dice dice(seed);
  Observations seen;
  run(backend, dice, seen);
  return seen;
}

}  // namespace

const std::vector<Subject>& subjects() {
  static const std::vector<Subject> all = make_subjects();
  return all;
}

void Observations::see(const std::string& name, const ArrayPtr& array, Tolerance tolerance) {
  see(name + "'s bytes a cell", static_cast<double>(cell_bytes(array->precision())), kExact);
  items_.push_back({name, array->shape(), read_cells(*array), tolerance});
}

void Observations::see(const std::string& name, double number, Tolerance tolerance) {
  items_.push_back({name, {}, {number}, tolerance});
}

std::string Observations::difference_from(const Observations& expected, bool exactly) const {
  for (std::size_t i = 0; i < std::min(items_.size(), expected.items_.size()); ++i) {
    const Item& mine = items_[i];
    const Item& theirs = expected.items_[i];
    if (mine.name != theirs.name || mine.shape != theirs.shape) {
      return fmt::format("got {} of {} for {} of {}", mine.name, to_string(mine.shape), theirs.name,
                         to_string(theirs.shape));
    }
    for (Index cell = 0; cell < mine.shape.cells(); ++cell) {
      if (matches(mine.cells[cell], theirs.cells[cell], exactly ? kExact : mine.tolerance)) continue;
      return fmt::format("{} is {} and not {} in channel {}, row {}, column {}", mine.name, mine.cells[cell],
                         theirs.cells[cell], cell / mine.shape.plane_cells(),
                         cell / mine.shape.width % mine.shape.height, cell % mine.shape.width);
    }
  }
  return items_.size() == expected.items_.size() ? "" : "the number of results differs";
}

Observations::Tolerance rounding(Precision precision, double units, double floor) {
  const bool single = precision == Precision::f32;
  return {units * (single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon()), floor};
}

void compare_with_ref(int count, const Case& run) {
  const char* chosen = std::getenv("CNUM_TEST_SEED");
  const std::uint64_t first_seed = chosen != nullptr ? std::strtoull(chosen, nullptr, 10) : 1;
  const std::unique_ptr<Backend> ref = make_ref_backend();
  if (const char* percent = std::getenv("CNUM_TEST_PERCENT")) {
    count = std::max(1, static_cast<int>(count * std::strtol(percent, nullptr, 10) / 100));
  }
  if (kSanitized) count = (count + 9) / 10;
  if (is_under_mpirun()) count = (count + 2) / 3;  // Every rank runs `ref` too.
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    std::map<std::string, Observations> seen{{"ref", observe(*ref, seed, run)}};
    const auto compare = [&](const std::string& name, const std::string& other, bool exactly) {
      const std::string difference = seen[name].difference_from(seen[other], exactly);
      const std::string report =
          fmt::format("{} against {}, seed {}: {}{}", name, other, seed, seen[name].description(), difference);
      REQUIRE_MESSAGE(difference.empty(), report);
    };
    for (const Subject& subject : subjects()) {
      if ((seed - first_seed) % subject.stride != 0) continue;
      seen[subject.name] = observe(*subject.backend, seed, run);
      compare(subject.name, "ref", false);
      if (!subject.twin.empty()) compare(subject.name, subject.twin, true);
    }
  }
}

}  // namespace cnum::test
