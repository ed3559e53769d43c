// SCAMP-5: its programs, their counts, and its errors.
#include <fmt/format.h>

#include <numeric>

#include "backends/sim/analogue/execution.h"
#include "backends/sim/analogue/sharing.h"
#include "backends/sim/machines/machines.h"
#include "tests/backends/dice.h"
#include "tests/sim/costs.h"
#include "tests/support/sanitized.h"

namespace cnum::test {
namespace {

namespace analogue = sim::analogue;
using analogue::Macro;

const std::string kSobel = "[1 0 -1; 2 0 -2; 1 0 -1]";
const std::string kGaussian = "[1 2 1; 2 4 2; 1 2 1] / 16";

nlohmann::json on_chip(const std::string& statement) {
  return last_cost("RANDOM a 256 256 low=-0.1 high=0.1\n" + statement, "scamp5");
}

std::string warnings_of(const std::string& script) {
  const Outcome outcome = cnum({"--machine", "scamp5", "-e", script});
  REQUIRE(outcome.status == 0);
  return outcome.errors.substr(std::min(outcome.errors.find("<command line>"), outcome.errors.size()));
}

double executed(const std::string& script, const std::string& machine = "scamp5", const std::string& seed = "0") {
  const Outcome outcome = cnum({"--machine", machine, "--execute-pes", "--seed", seed, "-e", script});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  return std::stod(outcome.out);
}

TEST_CASE("a stencil's program has only macros that the chip has, and exactly the stencil's weights") {
  const sim::Analogue chip = sim::make_machine("scamp5")->specification().analogue.value();
  for (int seed = 0; seed < (kSanitized ? 12 : 60); ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const int reach = dice.pick({0, 1, 1, 2});
    const int spacing = dice.pick({1, 1, 1, 4});
    const int most = dice.pick({1, 3, 8, 200});
    const int exponent = dice.whole(-11, 1);
    const bool mirrors = dice.one_in(2);
    analogue::Weights weights;
    for (int input = dice.pick({0, 0, 2}); input >= 0; --input) {
      weights[{input, {}}] = std::ldexp(dice.pick({-1, 1, 3}), exponent);
      for (int tap = 0; tap < 3 * reach; ++tap) {
        const analogue::Shift at{spacing * dice.whole(-reach, reach), spacing * dice.whole(-reach, reach)};
        const double weight = std::ldexp(dice.pick({-1, 1, 1}) * dice.whole(1, most), exponent);
        weights[{input, at}] = weight;
        if (mirrors) weights[{input, {at.down, -at.right}}] = weights[{input, {-at.down, at.right}}] = weight;
      }
    }
    const analogue::Program program = analogue::program_for(weights, chip, dice.whole(4, 9));
    std::vector<analogue::Weights> values;
    for (const Macro& macro : program.macros) {
      CHECK(macro.shift.hops() <= 2);
      CHECK(std::set(macro.operands.begin(), macro.operands.end()).size() == macro.operands.size());
      CHECK(std::set(macro.subtracted.begin(), macro.subtracted.end()).size() == macro.subtracted.size());
      CHECK((macro.operands.size() <= 3 && macro.subtracted.size() <= 2));
      const bool halves = macro.kind == Macro::Kind::halve;
      CHECK((!halves || (macro.reads().size() == 1 && macro.shift.hops() == 0)));
      analogue::Weights value;
      if (macro.kind == Macro::Kind::input) value[{macro.index, {}}] = 1;
      for (const int added : macro.operands) {
        for (const auto& [tap, weight] : values[added])
          value[{tap.first, tap.second + macro.shift}] += halves ? weight / 2 : weight;
      }
      for (const int subtracted : macro.subtracted) {
        for (const auto& [tap, weight] : values[subtracted]) value[tap] -= weight;
      }
      std::erase_if(value, [](const auto& entry) { return entry.second == 0; });
      values.push_back(value);
    }
    CHECK(values[program.results.front()] == weights);
    const auto gain_of = [](const analogue::Weights& value) {
      double gain = 0;
      for (const auto& [tap, weight] : value) gain += std::abs(weight);
      return gain;
    };
    for (const analogue::Weights& value : values) CHECK((gain_of(weights) > 1 || gain_of(value) <= 128.0 / 60));
  }
}

TEST_CASE("the public programs' counts are met within the chip's registers") {
  const Workplace workplace;
  const std::vector<std::pair<std::string, int>> kernels{
      {kSobel, 8},
      {"[1 2 1; 0 0 0; -1 -2 -1]", 8},
      {kGaussian, 24},
      {"[0 1 2 1 0; 1 4 6 4 1; 2 6 10 6 2; 1 4 6 4 1; 0 1 2 1 0] / 64", 64},
      {"[1 4 6 4 1; 4 16 24 16 4; 6 24 36 24 6; 4 16 24 16 4; 1 4 6 4 1] / 256", 64}};
  for (const auto& [weights, most] : kernels) {
    const std::string statement = fmt::format("b = stencil({}, a)", weights);
    const nlohmann::json cost = on_chip(statement);
    INFO(statement);
    CHECK(cost["cycles"] <= most);
    CHECK(cost["analogue_registers"] <= 7);
    CHECK(cost["weight_rounding"] == 0);
    CHECK(cost["basis"] == "calibrated");
    CHECK(cost["count_basis"] == "validated");
    CHECK(cost["machine_seconds"].get<double>() ==
          doctest::Approx(cost["cycles"].get<double>() * 68e-6 / 180).epsilon(0.01).scale(0));
  }
  CHECK(on_chip("RANDOM w 7 7 low=0 high=0.04\nb = stencil(w, a)")["analogue_registers"] <= 7);
  CHECK(on_chip("b = abs(a) > 0.05")["count_basis"] == "extrapolated");
}

TEST_CASE("short programs cost what can be counted by hand") {
  const Workplace workplace;
  const auto needs = [](const std::string& statement) {
    const nlohmann::json cost = on_chip("c = -a\n" + statement);
    return std::array<int, 3>{cost["cycles"], cost["analogue_registers"], cost["bits_per_pe"]};
  };
  // The registers are the operands, the result and NEWS.
  CHECK(needs("b = a[1,1] - c") == std::array{2, 4, 0});
  CHECK(needs("b = a[0,5]") == std::array{6, 3, 0});
  CHECK(needs("b = a / 2") == std::array{2, 3, 0});
  CHECK(needs("b = a / 4") == std::array{4, 4, 0});  // A halving cannot be done in place.
  CHECK(needs("b = a > 0 and c > 0.5") == std::array{9, 3, 2});
  CHECK(last_cost("NEW a 8 8\nb = a / 2", "scamp5,halving=5")["cycles"] == 5);
}

TEST_CASE("a weight is rounded to the word, and the report says how far") {
  const Workplace workplace;
  CHECK(on_chip("b = a / 3")["weight_rounding"].get<double>() == doctest::Approx(171.0 / 512 * 3 - 1));
  CHECK(on_chip("b = a / 3 wordbits=2")["weight_rounding"].get<double>() == doctest::Approx(0.125));
  CHECK(on_chip("b = a + a[0,1] / 4096")["weight_rounding"] == 0);
  CHECK(executed("NEW a 2 2 fill=1\nb = a / 3 wordbits=2\nPRINT (at(b, 0, 0))", "scamp5,errors=0") == 0.375);
}

TEST_CASE("the frame rate has the read-out, which is quicker for truths") {
  const Workplace workplace;
  const auto rate = [](const std::string& result) {
    const std::string script = "NEW a 256 256\nOUTPUT out.npy " + result;
    return costs_of(script, "scamp5")["frames_per_second"].get<double>();
  };
  CHECK(rate("a") == doctest::Approx(100).epsilon(0.01));
  CHECK(rate("(a > 0)") == doctest::Approx(800).epsilon(0.01));
  REQUIRE(cnum({"-e", "NEW a 256 256\nrepeat 3 as i\nOUTPUT \"in{i}.npy\" a\nend"}).status == 0);
  const nlohmann::json film = costs_of("frames \"in*.npy\" as a\nOUTPUT out.npy (-a)\nend", "scamp5");
  CHECK(film["frames_per_second"].get<double>() == doctest::Approx(100).epsilon(0.01));
}

TEST_CASE("what does not fit is named, with what would") {
  const Workplace workplace;
  const auto has = [](const std::string& script, const std::string& part) {
    const std::string warnings = warnings_of("NEW a 256 256 fill=1\n" + script);
    CHECK_MESSAGE(warnings.find(part) != std::string::npos, warnings);
  };
  CHECK(warnings_of("NEW a 256 256 fill=1\nb = stencil(" + kGaussian + ", a)").empty());
  has("NEW b 300 256\nc = b[0,1]", "an image of 300 x 256 is counted in 2 parts; 256 x 256 would fit");
  has("b = 4 * a", "values reach 4, but a register holds 2.13; unit=22 would fit them, with 2.73 times the errors");
  has("def g z=3 A=[2]\ng 0 a b 4", "values reach 4.");
  has("b = a + 0.001 * a[0,1]", "a weight of 0.001 is rounded to 0; more wordbits=");
  has("dynamics d x\nx' = -x\nend\nd a 1", "give a dt=");
  has("b = a * a", "no 'multiply'");
  has("b = a[0,1] boundary=periodic", "a fixed one would");
  has("b = -a\nc = -a\nd = -a\ne = -a\nf = -a\ng = a + b + c + d + e + f",
      "needs 8 analogue registers, but there are 7");
}

// The script has `a` and `b`, and leaves `out`.
void check_without_noise(const std::string& body) {
  const std::string script = "RANDOM a 7 10 channels=2\nRANDOM b 7 10\n" + body;
  INFO(script);
  REQUIRE(cnum({"-b", "ref", "--precision", "f64", "-e", script + "\nOUTPUT expected.npy out"}).status == 0);
  const nlohmann::json counted = costs_of(script + "\nOUTPUT counted.npy out", "scamp5", {"--precision", "f64"});
  const nlohmann::json chip =
      costs_of(script + "\nOUTPUT chip.npy out", "scamp5,errors=0", {"--precision", "f64", "--execute-pes"});
  const Outcome difference =
      cnum({"--precision", "f64", "-e", "INPUT expected.npy a\nINPUT chip.npy b\nPRINT (all(abs(a - b) < 1e-9))"});
  CHECK_MESSAGE(difference.out == "1\n", difference.errors);
  for (const char* part : {"cycles", "analogue_registers", "bits_per_pe"})
    CHECK_MESSAGE(chip[part] == counted[part], std::string(part));
}

TEST_CASE("without noise, executed programs give ref's answer for weights that are multiples of a power of two") {
  const Workplace workplace;
  for (const std::string boundary : {" boundary=0", " boundary=-0.5", " boundary=zeroflux", " boundary=nearest",
                                     " boundary=periodic", " left=1 top=zeroflux"}) {
    check_without_noise("out = stencil([1 2 3; 4 5 6; 7 8 9] / 64, sat(2 * a) + 1) - b[-3,5] + a[2,-20]" + boundary);
    check_without_noise("out = stencil([1 -2 1], stencil([1; 0.5; 2], a * col()) > row()) + 0.3" + boundary);
    check_without_noise("def g z=0.1 A=[0 0.25 0; -0.5 1.25 0.125; 0 0.25 0] B=[1 -1 0.5] dt=0.25\ng a b out 1" +
                        boundary);
  }
  const std::string gene = "def g z=0.1 A=[0.5 1 -0.25] B=[1; -1; 0.5] dt=0.25\n";
  for (const std::string& body : std::vector<std::string>{
           "out = a > 0 and not b[0,1] > 0 ? exp(a) / (2 + b) : max(a, b % 3) ^ 2",
           "out = (a > b) * a + stencil([1 1 1], b > 0) - a[0,300]",
           "out = a + sum(b) + minval(a) + count(b[0,1] > 0) + random()", "out = 0 * a + sin(row()) + (col() < 3)",
           "out = a - a", gene + "g a b out 0.5 method=heun mask=b bias=b", gene + "g a b out 0.5 bits=6",
           gene + "g a b out 0.5 mismatch=0.1",
           "def g z=-1 A=[0 1 0; 1 3 1; 0 1 0] B=[4] boundary=-1 dt=1\ng (a > 0) 1 out settle",
           "dynamics d x y dt=0.5\nx' = y[0,1] - x\ny' = -y\nend\nc = -a\nd a c settle tol=0.1\nout = a + c",
           "dynamics d x dt=0.25\nx' = laplace(x) / 2 + sin(time())\nend\nd a 1\nout = a",
           "RANDOM w 3 2 channels=2 filters=3\nCONV a (round(8 * w) / 8) out pad=2 stride=2 bias=0.5 act=relu",
           "CONV a (" + kGaussian + ") out", "LABEL b out", "POOL a out size=2"})
    check_without_noise(body);
}

// Measured on a chip: a round takes v to 0.954 v - 3.3, and a deviation of 2.2 to 2.5, 5.5 and 13.3 in 1, 8 and 32.
TEST_CASE("rounds of halving, copying and adding lose and scatter as they did on a chip") {
  const std::unique_ptr<sim::Machine> machine = sim::make_machine("scamp5,halving=5,unit=1");
  const analogue::Program round{
      {{Macro::Kind::input}, {Macro::Kind::halve, {0}}, {Macro::Kind::sum, {1}}, {Macro::Kind::sum, {1, 2}}}, {}, {3}};
  sim::Processor pe(*machine, {}, true);
  pe.use({64, 64});
  const Rect image{0, 64, 0, 64};
  sim::Cells cells(4096, 100);
  double expected = 100;
  const std::map<int, double> deviations{{1, 2.5}, {8, 5.5}, {32, 13.3}};
  for (int rounds = 1; rounds <= 32; ++rounds) {
    cells = analogue::execute(pe, round, {image, Precision::f64, {}, {cells}}, image).front();
    expected = 0.954 * expected - 3.3;
    const double mean = std::reduce(cells.begin(), cells.end()) / 4096;
    const double variance = std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.0) / 4096 - mean * mean;
    CHECK(std::abs(mean - expected) < 1.3);
    if (deviations.contains(rounds))
      CHECK(std::hypot(2.2, std::sqrt(variance)) == doctest::Approx(deviations.at(rounds)).epsilon(0.1));
  }
}

TEST_CASE("an iterated gene fades, the same way for the same seed") {
  const Workplace workplace;
  const std::string script = "def keep A=[1] dt=1\nNEW a 32 32 fill=0.9\nkeep 0 a b 20\nPRINT (mean(b))";
  CHECK(executed(script, "scamp5,errors=0") == doctest::Approx(0.9));
  CHECK(executed(script) < 0.6);
  CHECK(executed(script) == executed(script));
  CHECK(executed(script) != executed(script, "scamp5", "1"));
}

TEST_CASE("the unit that an executed run advises does fit") {
  const std::string script = "include ip.cdo\nRANDOM a 16 16\nholeFiller (a > 0.5) 1 r";
  const std::string errors = cnum({"--machine", "scamp5", "--execute-pes", "-e", script}).errors;
  const std::size_t advice = errors.find("unit=");
  REQUIRE(advice != std::string::npos);
  const std::string machine = "scamp5," + errors.substr(advice, errors.find(' ', advice) - advice);
  CHECK(cnum({"--machine", machine, "--execute-pes", "-e", script}).errors.find("unit=") == std::string::npos);
}

TEST_CASE("in noise a sum that the host takes is exact, and a test for equality is warned of") {
  CHECK(executed("RANDOM a 64 64 low=0.4 high=0.6\nPRINT (std(a))") == doctest::Approx(0.0577).epsilon(0.03).scale(0));
  const auto is_warned_of = [](const std::string& comparison) {
    const std::string script = "RANDOM a 8 8\nt = a > 0\nn = t + t[0,1]\nPRINT (count(" + comparison + "))";
    return cnum({"--machine", "scamp5", "--execute-pes", "-e", script}).errors.find("hardly ever") != std::string::npos;
  };
  CHECK(is_warned_of("n == 1"));
  CHECK(!is_warned_of("t == t[0,1]"));
}

TEST_CASE("in noise truths stay exact, weights stay as written, and a binary gene settles") {
  const Workplace workplace;
  CHECK(executed("RANDOM a 32 32\nt = a > 0\nu = t[0,1] and not t\nPRINT (count(u != (a[0,1] > 0 and a <= 0)) < 30 and "
                 "all(u == 0 or u == 1))") == 1);
  CHECK(executed("w = [1 2 1] / 4\nw = w / sum(w)\nPRINT (at(w, 0, 1))") == 0.5);
  const std::string binary = "def bit A=[2] dt=0.5\nRANDOM a 32 32\na = a > 0 ? 0.5 : -0.5\nbit 0 a b settle\n";
  CHECK(executed(binary + "PRINT (count(sign(a) * b < 0.7))") == 0);
  CHECK(warnings_of(binary).empty());
  const Outcome chosen =
      cnum({"--machine", "scamp5", "--execute-pes", "-e", "dynamics d x\nx' = -x\nend\nNEW a 4 4\nd a 1"});
  CHECK(chosen.errors.find("give a dt=") != std::string::npos);
}

}  // namespace
}  // namespace cnum::test
