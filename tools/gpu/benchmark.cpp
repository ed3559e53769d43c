#include "tools/gpu/benchmark.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <utility>

#include "backends/base/error.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/memory.h"
#include "backends/cuda/tiling.h"
#include "backends/ir/minivm_builder.h"

namespace cnum {
namespace {

// With these, cells stay clear of saturation, so the output is the state.
constexpr std::array kWeights{0.05F, -0.1F, 0.07F, 0.12F, 0.2F, -0.08F, -0.06F, 0.11F, 0.04F};
constexpr double kAmplitude = 0.15;
constexpr float kStep = 0.1F;
// A step reads a state and a drive and writes a state; a copy reads one and writes one.
constexpr double kCopiesAStep = 1.5;

Gene dense_gene(Backend& backend, int side) {
  const Shape shape{side, side};
  const auto noise = [&](std::uint64_t key) {
    return backend.noise({shape, Precision::f32, Noise::Distribution::uniform, key, -kAmplitude, 2 * kAmplitude});
  };
  Gene gene{{shape, Precision::f32, {}, Method::euler, kStep}};
  for (int tap = 0; tap < 9; ++tap) gene.feedback.push_back({tap / 3 - 1, tap % 3 - 1, kWeights[tap]});
  gene.start = noise(1);
  gene.bias = noise(2);
  return gene;
}

float* cells_of(const Array& array) { return static_cast<float*>(cuda::plane_of(array).origin); }

ArrayPtr run_naive(cuda::Device& device, Backend& backend, const Gene& gene, int steps) {
  const Shape& shape = gene.stepping.shape;
  cuda::NaiveStep call{.side = static_cast<int>(shape.width), .feedback = kWeights, .step = kStep};
  call.drive = cells_of(*std::get<ArrayPtr>(gene.bias));
  ArrayPtr state = std::get<ArrayPtr>(gene.start);
  for (int step = 0; step < steps; ++step) {
    ArrayPtr next = backend.allocate(shape, Precision::f32);
    call.state = cells_of(*state);
    call.next_state = cells_of(*next);
    device.launch({divide_up(shape.cells(), cuda::NaiveStep::kThreads), cuda::NaiveStep::kThreads}, call);
    state = std::move(next);
  }
  device.synchronize();
  return state;
}

double largest_difference(Backend& backend, const ArrayPtr& a, const ArrayPtr& b) {
  minivm::Builder builder;
  const minivm::NodeId difference = builder.apply(minivm::Opcode::subtract, builder.input(0), builder.input(1));
  const minivm::Program program = builder.extract(builder.apply(minivm::Opcode::abs, difference));
  return backend.reduce({a->shape(), Precision::f32, program, {a, b}}, Reduction::max);
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
  work();
  std::array<double, 5> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

GpuSpeeds measure_gpu(const std::shared_ptr<cuda::Device>& device, Backend* mc, int side, int steps) {
  const double updates = static_cast<double>(side) * side * steps;
  const std::unique_ptr<Backend> backend = make_cuda_backend(device);
  const Gene gene = dense_gene(*backend, side);
  GpuSpeeds speeds{side};

  ArrayPtr tuned;
  ArrayPtr naive;
  // A result is dropped before the next run, whose buffers then all come from the pool.
  const auto run_tuned = [&] {
    tuned.reset();
    tuned = backend->start(gene)->finish(steps, false).output;
    backend->synchronize();
  };
  speeds.tuned = updates / seconds_of(run_tuned);
  speeds.naive = updates / seconds_of([&] {
                   naive.reset();
                   naive = run_naive(*device, *backend, gene, steps);
                 });
  if (!(largest_difference(*backend, tuned, naive) < 1e-5)) throw Error("the tuned and the naive kernel disagree");

  const cuda::Transfer copy{cuda::Transfer::Way::within_device, cells_of(*naive), cells_of(*tuned),
                            naive->shape().cells() * sizeof(float)};
  speeds.copy_bound = updates / kCopiesAStep / seconds_of([&] {
                        for (int step = 0; step < steps; ++step) device->copy(copy);
                        device->synchronize();
                      });

  if (mc != nullptr) {
    const Gene on_host = dense_gene(*mc, side);
    speeds.mc = updates / seconds_of([&] { mc->start(on_host)->finish(steps, false); });
  }
  return speeds;
}

std::string gpu_table_heading() {
  return "Dense 3 x 3 gene, f32, G cell updates a second\n"
         "  side     cuda    naive copy bound        mc  cuda/naive  us a step\n";
}

std::string gpu_table_row(const GpuSpeeds& speeds) {
  std::array<char, 32> mc{"not built"};
  if (speeds.mc > 0) std::snprintf(mc.data(), mc.size(), "%.2f", speeds.mc / 1e9);
  std::array<char, 160> row{};
  std::snprintf(row.data(), row.size(), "%6d %8.2f %8.2f %10.2f %9s %11.2f %10.2f\n", speeds.side, speeds.tuned / 1e9,
                speeds.naive / 1e9, speeds.copy_bound / 1e9, mc.data(), speeds.tuned / speeds.naive,
                1e6 * speeds.side * speeds.side / speeds.tuned);
  return row.data();
}

}  // namespace cnum
