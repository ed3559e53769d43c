// Prints the tables of docs/performance.md. Arguments choose among them by name.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <random>
#include <thread>

#include "backends/base/error.h"
#include "backends/cpu/cpu.h"
#include "backends/registry.h"
#include "tools/bench/equations.h"
#include "tools/bench/peers.h"
#include "tools/bench/script_timer.h"
#include "tools/gpu/speed_sign.h"

namespace cnum::bench {
namespace {

constexpr int kSize = 2048;

// All weights differ and sum to `total`, so there is no structure to exploit.
std::string dense(int side, double total = 1) {
  std::mt19937 random(side);
  std::vector<double> weights(static_cast<std::size_t>(side) * side);
  double sum = 0;
  for (double& weight : weights) sum += weight = std::uniform_real_distribution(0.5, 1.5)(random);
  std::string text = "[";
  for (int i = 0; i < side * side; ++i)
    text += fmt::format("{}{}", weights[i] * total / sum, (i + 1) % side == 0 ? ";" : " ");
  return text + "]";
}

// A network on noise, which never settles.
struct Workload {
  std::string label;
  int multiply_adds = 10;  // A cell update, as the folded equation has them.
  std::string definition = "def g B=[1] A=" + dense(3);
  std::string call = "g u u y";
  Shape shape{kSize, kSize};
  double amplitude = 0.01;  // At which no cell saturates.
  Precision precision = Precision::f32;
  int steps = 200;
  int calls = 1;

  Figure rate(Backend& backend) const {
    const std::string script =
        fmt::format("{}\nRANDOM u {} {} channels={} low={} high={}\nm = u\ny = u\nrepeat {}\n{} {}\nend", definition,
                    shape.height, shape.width, shape.channels, -amplitude, amplitude, calls, call, steps / 10.0);
    const Timing timing = time_script(script, backend, precision);
    return static_cast<double>(shape.cells()) * timing.steps / timing.seconds;
  }
};

Workload dense_gene(int side) {
  return {.label = fmt::format("Dense {0}x{0}", side),
          .multiply_adds = side * side + 1,
          .definition = "def g B=[1] A=" + dense(side),
          .steps = std::max(20, 2000 / (side * side + 1))};
}

void heading(std::string_view title, std::initializer_list<std::string_view> columns) {
  fmt::print("\n{}\n\n| {} |\n|{}\n", title, fmt::join(std::span(columns), " | "),
             fmt::join(std::vector<std::string_view>(columns.size(), "---|"), ""));
}

std::string shown(const Figure& figure) {
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(figure.median)))), 0, 5);
  return fmt::format("{:.{}f} ±{:.0f}%", figure.median, decimals, 100 * figure.spread);
}

// By what the steps add to a run of one. seconds(steps) times a run.
template <class Seconds>
Figure steps_per_second(Index steps, Seconds seconds) {
  const double fixed = five_runs([&] { return seconds(1); }).median;
  return five_runs([&] { return static_cast<double>(steps) / (seconds(steps + 1) - fixed); });
}

void against_plain_c() {
  heading("G cell updates a second, or G rounds", {"Equation", "cpu", "mc", "Plain C", "cpu over plain C"});
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const std::unique_ptr<Backend> mc = make_mc_backend(0);
  for (const Equation& equation : equations()) {
    const double billions = static_cast<double>(equation.side * equation.side) / 1e9;
    const auto rate_on = [&](Backend& backend) {
      const auto seconds = [&](Index steps) { return script_seconds(equation.script, backend, steps); };
      return steps_per_second(equation.steps, seconds) * billions;
    };
    const auto plain_seconds = [&](Index steps) { return seconds_once([&] { equation.plain(equation.side, steps); }); };
    const Figure own = rate_on(*cpu);
    const Figure plain = steps_per_second(equation.plain_steps, plain_seconds) * billions;
    fmt::print("| {} | {} | {} | {} | {:.2f} |\n", equation.label, shown(own), shown(rate_on(*mc)), shown(plain),
               own.median / plain.median);
  }
}

void peers() {
  heading("G cell updates a second on one thread", {"Gene", "cnum", "Halide", "OpenCV loop", "Multiply-add limit"});
  for (const int side : {3, 5}) {
    const Workload gene = dense_gene(side);
    const std::optional<Figure> halide = halide_rate(kSize, side);
    fmt::print("| {} | {} | {} | {} | {} |\n", gene.label, shown(gene.rate(*make_cpu_backend()) / 1e9),
               halide ? shown(*halide / 1e9) : "not installed", shown(opencv_rate(kSize, side) / 1e9),
               shown(multiply_adds_per_second() / gene.multiply_adds / 1e9));
  }
}

void targets() {
  heading("G cell updates a second for each instruction set", {"Instruction set", "Dense 3x3", "Dense 5x5"});
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const std::unique_ptr<Backend> cpu = make_cpu_backend();
    const auto rate = [&](int side) {
      Workload gene = dense_gene(side);
      if (target == HWY_SCALAR || target == HWY_EMU128) gene.steps /= 4;
      return shown(gene.rate(*cpu) / 1e9);
    };
    fmt::print("| {} | {} | {} |\n", hwy::TargetName(target), rate(3), rate(5));
  }
  hwy::SetSupportedTargetsForTest(0);
}

void variants() {
  const std::string usual = Workload().definition;
  const std::vector<Workload> workloads{
      dense_gene(3),
      {.label = "Half the cells saturated", .amplitude = 2.5},
      dense_gene(5),
      dense_gene(7),
      dense_gene(15),
      {"3x3 cross", 6, "def g B=[1] A=[0 .15 0; .25 .2 .1; 0 .3 0]"},
      {"Symmetric 5x5", 26,
       "def g B=[1] A=[.01 .02 .04 .02 .01; .02 .03 .1 .03 .02; .04 .1 .12 .1 .04; .02 .03 .1 .03 .02; .01 .02 .04 .02 "
       ".01]"},
      {"Separable 7x7", 50, "NEW w 7 7\nw = (row() + 2) * (col() + 3) / 1470\ndef g B=[1] A=w"},
      {.label = "heun", .multiply_adds = 20, .definition = usual + " method=heun", .steps = 100},
      {.label = "rk4", .multiply_adds = 40, .definition = usual + " method=rk4", .steps = 50},
      {.label = "f64", .precision = Precision::f64},
      {.label = "With a mask", .definition = usual + " mask=m"},
      {.label = "Colour", .shape = {kSize, kSize, 3}, .steps = 100},
      {.label = "1 x 100000", .multiply_adds = 4, .shape = {1, 100'000}, .steps = 2000},
      {.label = "100000 x 1", .multiply_adds = 4, .shape = {100'000, 1}, .steps = 2000},
      {.label = "64 x 64, 10 steps, 100,000 calls", .shape = {64, 64}, .steps = 10, .calls = 100'000},
      {.label = "Output function x / (1 + abs(x))", .definition = "def g { y = x / (1 + abs(x)) } B=[1] A=" + dense(3)},
      {.label = "As dynamics",
       .definition = fmt::format("dynamics g x u dt=0.1\nx' = -x + stencil({}, sat(x)) + u\nend", dense(3)),
       .call = "g y u"},
  };
  heading(fmt::format("G cell updates a second; mc has {} threads", std::thread::hardware_concurrency()),
          {"Network", "cpu", "mc", "cpu, G multiply-adds a second"});
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const std::unique_ptr<Backend> mc = make_mc_backend(0);
  for (const Workload& workload : workloads) {
    const Figure one_thread = workload.rate(*cpu) / 1e9;
    fmt::print("| {} | {} | {} | {:.0f} |\n", workload.label, shown(one_thread), shown(workload.rate(*mc) / 1e9),
               one_thread.median * workload.multiply_adds);
  }
}

void shortcuts() {
  const std::string blobs = fmt::format(
      "RANDOM u {0} {0}\nrepeat 18\nu = stencil([1 2 1; 2 4 2; 1 2 1] / 16, u)\nend\nu = bipolar(u > 0.03)\n", kSize);
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  constexpr int kCalls = 20;
  const Timing edge = time_script(
      blobs + fmt::format("def g z=-1 A=[1] B=[-1 -1 -1; -1 8 -1; -1 -1 -1] boundary=-1\nrepeat {}\ng u 0 y 10\nend",
                          kCalls),
      *cpu);
  const Timing wave =
      time_script(blobs + "def g z=-1 A=[0 1 0; 1 3 1; 0 1 0] B=[4] boundary=-1 dt=0.5\ng u 1 y settle", *cpu);
  heading("Shortcuts, on one thread", {"Job", "Steps", "ms", "Against", "ms"});
  fmt::print("| Edge gene to T = 10 | {} | {} | cv::Laplacian | {} |\n", edge.steps / kCalls,
             shown(edge.seconds / kCalls * 1e3), shown(laplacian_seconds(kSize) * 1e3));
  const std::optional<Figure> halide = halide_rate(kSize, 3);
  fmt::print("| Hole filling until settled | {} | {} | {} stepping every cell | {} |\n", wave.steps,
             shown(wave.seconds * 1e3), halide ? "Halide" : "OpenCV",
             shown(wave.steps * kSize * kSize / (halide ? *halide : opencv_rate(kSize, 3)) * 1e3));
}

void sizes() {
  constexpr double kLongestSeconds = 2.5;
  const std::array<Index, 6> sides{64, 256, 1024, 2048, 4096, 8192};
  heading("ms for 100 steps of the dense 3x3 gene", {"Back end", "64²", "256²", "1024²", "2048²", "4096²", "8192²"});
  for (const BackendEntry& entry : backends()) {
    if (entry.is_cluster) continue;
    std::unique_ptr<Backend> backend;
    try {
      backend = entry.make({});
    } catch (const Error&) {
      continue;  // This machine lacks it.
    }
    if (backend->name() != entry.name || entry.name == "cuda-emu" || entry.name == "sim") continue;
    fmt::print("| {} |", entry.name);
    double rate = HUGE_VAL;
    for (const Index side : sides) {
      const Workload workload{.shape = {side, side}, .steps = 100};
      const auto updates = static_cast<double>(side * side * workload.steps);
      if (updates / rate < kLongestSeconds) {
        const Figure measured = workload.rate(*backend);
        rate = measured.median;
        fmt::print(" {}", shown(updates / measured * 1e3));
      }
      fmt::print(" |");
    }
    fmt::print("\n");
  }
}

void convnet() {
  const Shape frame{720, 1280};
  Index multiply_adds = 0;
  const auto milliseconds = [&](const std::unique_ptr<Backend>& backend) {
    return five_runs([&] {
      const FrameTime time = measure_speed_sign(*backend, frame);
      multiply_adds = time.multiply_adds;
      return time.seconds * 1e3;
    });
  };
  const Figure cpu = milliseconds(make_cpu_backend());
  const double rate = static_cast<double>(multiply_adds) / cpu.median * 1e3;
  heading("ms a frame of the speed-sign network", {"cpu", "mc", "OpenCV dnn, one thread", "cpu's share of the limit"});
  fmt::print("| {} | {} | {} | {:.0f}% |\n", shown(cpu), shown(milliseconds(make_mc_backend(0))),
             shown(dnn_seconds(speed_sign_layers(), frame) * 1e3), 100 * rate / multiply_adds_per_second().median);
}

}  // namespace
}  // namespace cnum::bench

int main(int argc, char** argv) try {
  namespace bench = cnum::bench;
  using Table = std::pair<std::string_view, void (*)()>;
  const std::array tables{Table{"equations", bench::against_plain_c},
                          Table{"peers", bench::peers},
                          Table{"targets", bench::targets},
                          Table{"variants", bench::variants},
                          Table{"shortcuts", bench::shortcuts},
                          Table{"sizes", bench::sizes},
                          Table{"convnet", bench::convnet}};
  const std::vector<std::string_view> asked(argv + 1, argv + argc);
  for (const std::string_view name : asked) {
    if (std::ranges::count(tables, name, &Table::first) == 0)
      throw cnum::Error("the tables are equations, peers, targets, variants, shortcuts, sizes and convnet");
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const auto& [name, print] : tables) {
    if (asked.empty() || std::ranges::count(asked, name) > 0) print();
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "benchmark: %s\n", error.what());
  return 1;
}
