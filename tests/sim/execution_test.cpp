// Each program, executed on every PE, gives `ref`'s answer and costs what counting alone says.
#include <fmt/format.h>

#include "backends/ref/ref.h"
#include "backends/sim/machines/machines.h"
#include "backends/sim/processor.h"
#include "tests/backends/dice.h"
#include "tests/sim/costs.h"

namespace cnum::test {
namespace {

constexpr std::array kMachines{"hap:4",      "hap:16",    "hap:256",     "isp",    "glitch:64",
                               "glitch:192", "torus:4x4", "torus:3x2x2", "torus:8"};

// The script has `a` and `b`, and `n` with whole numbers, and leaves `out`.
void check_on(const std::string& machine, const std::string& body, const std::string& size) {
  const std::string script = fmt::format("RANDOM a {0}\nRANDOM b {0}\nn = round(4 + 4 * a)\n{1}\n", size, body);
  INFO(machine, "\n", script);
  const std::vector<std::string> exactly{"--precision", "f64"};
  REQUIRE(cnum({"-b", "ref", "--precision", "f64", "-e", script + "OUTPUT expected.npy out"}).status == 0);
  const nlohmann::json counted = costs_of(script + "OUTPUT counted.npy out", machine, exactly);
  const nlohmann::json executed =
      costs_of(script + "OUTPUT executed.npy out", machine, {"--precision", "f64", "--execute-pes"});
  const Outcome difference =
      cnum({"-b", "ref", "--precision", "f64", "-e",
            "INPUT expected.npy a\nINPUT executed.npy b\nPRINT (all(a == b or abs(a - b) < 1e-9))"});
  CHECK_MESSAGE(difference.out == "1\n", difference.errors);
  for (const char* part :
       {"compute_seconds", "communication_seconds", "memory_seconds", "host_seconds", "load_seconds"}) {
    INFO(std::string(part));
    CHECK(executed[part].get<double>() == doctest::Approx(counted[part].get<double>()).epsilon(1e-9).scale(1e-12));
  }
  CHECK(executed["bits_per_pe"] == counted["bits_per_pe"]);
}

// Each body meets every machine, and in turn sizes that fill some arrays, fold onto them or leave PEs idle.
void check_programs(std::initializer_list<std::string> bodies, const std::string& more_size = "") {
  const Workplace workplace;
  constexpr std::array kSizes{"4 4", "7 10", "1 9", "8 8", "13 3"};
  std::size_t turn = 0;
  for (const std::string& body : bodies) {
    for (const char* machine : kMachines) check_on(machine, body, kSizes[turn++ % kSizes.size()] + more_size);
  }
}

TEST_CASE("expressions, with neighbours at every boundary") {
  for (const std::string boundary :
       {" boundary=0", " boundary=-0.5", " boundary=zeroflux", " boundary=nearest", " boundary=periodic"}) {
    check_programs({"out = stencil([1 2 3; 4 5 6; 7 8 9] / 7, sat(2 * a) + 1) + b[-3,5] + a[2,-20]" + boundary,
                    "out = stencil([1 -2 1], stencil([1; 0.5; 2], a * col()) > row())" + boundary,
                    "out = stencil([1 2 3 4 5 6 7], a) + stencil([1; 2; 3; 4; 5], b)" + boundary});
  }
  check_programs({"out = a > 0 and not b > 0 ? exp(a) / (2 + b) : max(a, n % 3) ^ 2",
                  "out = a * sum(b) + minval(a) + count(b[0,1]) * maxval(n)"},
                 " channels=2");
}

TEST_CASE("genes and dynamics") {
  const std::string gene = "def g z=0.1 A=[0.1 0.2 0; -0.3 1.2 0.1; 0 0.2 0.1] B=[1 -1 0.5] dt=0.25\n";
  check_programs(
      {gene + "g a b out 1", gene + "g a 0 out 0.5 method=rk4 boundary=periodic mask=b",
       gene + "g a b out 0.5 method=heun boundary=zeroflux bias=b", gene + "g a b out 0.5 bits=6 mismatch=0.1",
       "def g z=-1 A=[0 1 0; 1 3 1; 0 1 0] B=[4] boundary=-1 dt=1\ng (a > 0) 1 out settle",
       "dynamics d x y dt=0.5 boundary=1\nx' = y[0,1] - x\ny' = -y\nend\nd a b settle tol=0.1\nout = a + b"});
}

TEST_CASE("frames within a chosen step are of their own time, though they cost nothing") {
  const Workplace workplace;
  const std::string script = "dynamics d x\nx' = -x\nend\nNEW a 2 2 fill=1\nd a 4 every=0.125 record=";
  REQUIRE(cnum({"-b", "ref", "--precision", "f64", "-e", script + "expected.npy"}).status == 0);
  costs_of(script + "executed.npy", "hap:4", {"--precision", "f64", "--execute-pes"});
  CHECK(cnum({"--precision", "f64", "-e", "INPUT expected.npy a\nINPUT executed.npy b\nPRINT (all(abs(a - b) < 1e-9))"})
            .out == "1\n");
}

TEST_CASE("moves and sums along lines") {
  check_programs({"TRANSPOSE a out", "BROADCAST a out row=(height(a) - 1)", "BROADCAST a out col=2",
                  "ACCUMULATE a out along=rows", "ACCUMULATE a out along=cols", "REDUCE a out along=rows op=max",
                  "REDUCE a out along=cols op=mean", "REDUCE a out along=channels op=min", "CROP a out at=[0 2]",
                  "PASTE a b at=[(height(a) - 1) -1]\nout = b", "STACK a b c\nCHANNEL c 2 out"},
                 " channels=2");
}

TEST_CASE("products") {
  const std::string matrix = "RANDOM w 11 (height(a) * width(a))\n";
  check_programs({"OUTER a [1 2 3] out", "OUTER a b out", matrix + "MATVEC w a out", matrix + "MATVEC w a out map=rows",
                  matrix + "MATVEC w a out map=cols"});
}

TEST_CASE("associative primitives") {
  check_programs({"MATCH (n - 3) \"1x0\" out", "FIRST (a > 0.7) out", "LABEL a out",
                  "LABEL (a + 0.3) out connectivity=4", "HOUGH (a > 0.8) out", "SCATTER b n out op=mean",
                  "SCATTER b n out op=min size=12", "SELECT a (b > -0.5) out", "SELECT a (b > -0.5) out top=3"});
}

TEST_CASE("layers") {
  const std::string weights = "RANDOM w 3 2 channels=2 filters=3\n";
  const std::string mirrored = "w = [1 2 1; 3 4 3; 1 2 1]\n";
  check_programs(
      {weights + "CONV a w out pad=2 bias=0.5 act=relu",
       weights + "CONV a w out pad=1 stride=2 map=scanline connect=[1 0; 1 1; 0 0]",
       weights + "CONV a w out pad=1 map=patch patch=5 act=tanh", mirrored + "CONV a w out pad=3 map=patch patch=4",
       mirrored + "CONV a w out pad=40 stride=9 map=scanline",
       "PASTE a b\nRESIZE b b size=[9 9]\nPOOL b out size=3 stride=2", "RESIZE a a size=[8 6]\nPOOL a out kind=mean"},
      " channels=2");
}

TEST_CASE("Hopfield memories") {
  const std::string patterns = "STACK (a > 0) (b > 0) p\nHOPFIELD_TRAIN p net ";
  const std::string recall = "\nHOPFIELD_RECALL net (bipolar(a + b / 2)) out ";
  check_programs({patterns + recall, patterns + "rule=projection" + recall + "mode=async"});
  const Workplace workplace;
  for (const char* machine : kMachines) check_on(machine, fmt::format("{}rule=storkey{}", patterns, recall), "3 4");
}

TEST_CASE("an ONNX model") {
  const Workplace workplace;
  for (const char* machine : {"hap:256", "glitch:192", "torus:4x4"})
    check_on(machine, "NETWORK cdo-scripts/digits.onnx a out", "28 28");
}

TEST_CASE("Paksoy's program forms Hebb's matrix") {
  Dice dice(1);
  const std::unique_ptr<Backend> ref = make_ref_backend();
  const ArrayPtr patterns = array_from(*ref, {3, 7, 3}, Precision::f64, [&] { return dice.pick({-1.0, 1.0}); });
  const std::vector<double> spins = read_cells(*patterns);
  std::vector<double> expected;
  for (int i = 0; i < 21; ++i) {
    for (int j = 0; j < 21; ++j) {
      expected.push_back(i == j ? 0
                                : spins[i] * spins[j] + spins[21 + i] * spins[21 + j] + spins[42 + i] * spins[42 + j]);
    }
  }
  for (const char* name : kMachines) {
    const std::unique_ptr<sim::Machine> machine = sim::make_machine(name);
    sim::Processor pe(*machine, {}, true);
    CHECK_MESSAGE(machine->form_weights(pe, patterns, true) == expected, std::string(name));
  }
}

}  // namespace
}  // namespace cnum::test
