#include <doctest/doctest.h>

#include <random>

#include "tests/support/command_run.h"

namespace cnum::test {
namespace {

// No two weights agree, so a turned or swapped matrix shows.
const std::string kPlain = "neighborhood 1\nfeedback\n0 0 0\n1 0 0\n0 0 0\ncontrol\n1 2 3\n4 5 6\n7 8 9\ncurrent 0.5\n";
const std::string kSum = "control\n0 0 0\n1 1 1\n0 0 0\n";

// One whole step leaves x = A * y + B * u + z.
Outcome step(const std::string& text, const std::string& file = "t.tem", const std::string& gene = "t") {
  const Workplace workplace;
  workplace.write(file, text);
  return cnum({"-b", "ref", "-e",
               "include \"" + file + "\"\n" + gene +
                   " [1 10 100] [0.25 0 0] y 1 dt=1 state=x\n"
                   "PRINT at(x, 0, 0) at(x, 0, 1) at(x, 0, 2)"});
}

const std::string kPlainState = "65.5 654.75 540.5\n";

void check_refused(const std::string& text, const std::string& place, const std::string& cause) {
  const Outcome outcome = step(text);
  const std::string error = outcome.errors.substr(0, outcome.errors.find('\n'));
  INFO(text, "\n", outcome.errors);
  CHECK(outcome.status == 2);
  CHECK(error.starts_with("t.tem:" + place + ": error: "));
  CHECK(error.find(cause) != std::string::npos);
}

}  // namespace

TEST_CASE("a template is applied as a correlation, however it is written") {
  for (const std::string& text : std::vector<std::string>{
           kPlain,
           "NEIGHBORHOOD:\t1\r\n\r\nFeedback:\r\n0 0 0\r\n1 0 0\r\n0 0 0\r\nCONTROL :1 2 3 4 5 6 7 8 9\r\nCurrent:.5",
           "current +5e-1 % z\ncontrol 1 2 3%top\n4 5 6 7 8 9\nfeedback 0 0 0 1 0 0 0 0 0\nneighborhood 1\n",
           "% K\xE9k delay\n  Comment: loop 3\ncomment\n" + kPlain + "\x1A\ncurrent 9 nonlin_d",
           "\xEF\xBB\xBF" + kPlain,
           "feedback 0 0 0 1 0 0 0 0 0 % A\rcontrol 1 2 3 4 5 6 7 8 9\rcurrent 0.5\r",
       }) {
    const Outcome outcome = step(text);
    INFO(text, "\n", outcome.errors);
    CHECK(outcome.out == kPlainState);
  }
}

TEST_CASE("an absent part is zero") {
  CHECK(step("current 3").out == "3 3 3\n");
  CHECK(step(kSum).out == "11 111 110\n");
}

TEST_CASE("a neighborhood holds for the matrices after it") {
  CHECK(
      step("neighborhood 0\nfeedback 4\nneighborhood 2\ncontrol\n0 0 0 0 0\n0 0 0 0 0\n0 0 0 0 1\n0 0 0 0 0\n0 0 0 0 0")
          .out == "101 0 0\n");
}

TEST_CASE("the boundary comes from the Setting comment") {
  const std::string setting = "%Setting:\tInput:P, IniState:Arbitrary(0), Boundary:";
  CHECK(step(setting + "Fixed(-1)\r\n" + kSum).out == "10 111 109\n");
  CHECK(step(setting + " fixed (0.5), BiasMap:-\n" + kSum).out == "11.5 111 110.5\n");
  CHECK(step(setting + "Zero-flux\n" + kSum).out == "12 111 210\n");
  CHECK(step(setting + "Periodic.\n" + kSum).out == "111 111 111\n");
  CHECK(step(setting + "-\n" + kSum).out == "11 111 110\n");
  CHECK(step("%Function: unlike Boundary:Periodic\n" + kSum).out == "11 111 110\n");
  check_refused(kSum + setting + "Mirror", "5:1", "'mirror'");
  check_refused(kSum + setting + "Fixed(0,5)", "5:1", "Fixed(NUMBER)");
}

TEST_CASE("a discrete-time template takes whole steps") {
  const Workplace workplace;
  workplace.write("t.tem", "%CNNModel:\tSingle-layer, DT-CNN\ncurrent 0.5");
  CHECK(cnum({"-e", "include t.tem\nt [0] 0 y 1\nPRINT maxval(y)"}).out == "0.5\n");
}

TEST_CASE("the gene has its file's name, made callable") {
  CHECK(step(kPlain, "old/HOLE.TEM", "HOLE").out == kPlainState);
  CHECK(step(kPlain, "my edge-2.v1.tem", "my_edge_2_v1").out == kPlainState);
  CHECK(step(kPlain, "3x3.tem", "_3x3").out == kPlainState);
  CHECK(step(kPlain, "End.tem", "_End").out == kPlainState);
  CHECK(step(kPlain, "k\xC3\xA9k.tem", "k_k").out == kPlainState);
}

TEST_CASE("slips are refused at their place") {
  check_refused("current 1\ncontrol\n1 2 3\n4 5 6\n7 8\n", "2:1", "control has 8 numbers, but neighborhood 1 takes 9");
  check_refused(kSum + "0\n", "1:1", "has 10 numbers");
  check_refused("current\n" + kSum, "1:1", "current takes 1 number, but has 0");
  check_refused("current 1 2", "1:1", "but has 2");
  check_refused("nonlin_control\n0 0 0\n0 a0 0\n0 0 0\n", "3:3", "no line defines the function a");
  check_refused("nonlin_control\n0 0 0\n0 a+ 0\n0 0 0\n", "3:3", "'a+'");
  check_refused(kSum + "a 1 2 0 0 1\n", "5:1", "2 points take 4 numbers, but this function has 3");
  check_refused(kSum + "a 1 2 1 0 0 1\n", "5:11", "rising x");
  check_refused(kSum + "a 2 1 0 0\n", "5:3", "mode");
  check_refused("nonlin_d\nx+u#\n", "2:1", "x-u#");
  check_refused("nrlayers 2\nfeedback from 3\n", "2:15", "from 1 to 2");
  check_refused("delayed_feedback\n", "1:1", "'delay 3' above it");
  check_refused("delay 0\n", "1:7", "above 0");
  check_refused("template 1\ncurrent 1\nloop 1 2\n", "3:1", "needs its label");
  check_refused("label 1\ntemplate 1\nlabel 2\ntemplate 1\nloop 1 2\ntemplate 1\nloop 2 2\n", "7:1", "must not cross");
  check_refused("current 0,5", "1:9", "'0,5'");
  check_refused("current 1:2", "1:10", "':2'");
  check_refused("current 1e999", "1:9", "'1e999'");
  check_refused("current nan", "1:9", "'nan'");
  check_refused("1\ncurrent 1", "1:1", "expected a keyword");
  check_refused("current 1\nfeedbak 1", "2:1", "did you mean 'feedback'");
  for (const std::string radius : {"-1", "1.5", "256", "1e30"}) {
    check_refused("neighborhood " + radius + "\ncurrent 1", "1:14", "from 0 to 255");
  }
  CHECK(step("neighborhood 255\ncurrent 1").out == "1 1 1\n");
  for (const char* text : {"", "% nothing\n", "neighborhood 1\n", "\x1A\ncurrent 1"}) {
    check_refused(text, "1:1", "no template");
  }
}

TEST_CASE("a damaged file gives a gene, or an error with its place") {
  const std::string whole = "%Setting: Boundary:Fixed(-1)\r\n" + kPlain;
  std::mt19937 random(1);
  int genes = 0;
  int errors = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string text = whole;
    const std::size_t at = random() % text.size();
    const std::size_t length = random() % 4;
    const bool is_copy = random() % 2 == 0;
    const std::size_t source = random();
    text.replace(at, length,
                 is_copy ? whole.substr(source % whole.size(), 5) : std::string(1, static_cast<char>(source)));
    const Outcome outcome = step(text);
    INFO(text, "\n", outcome.errors);
    REQUIRE((outcome.status == 0 || (outcome.status == 2 && outcome.errors.starts_with("t.tem:"))));
    ++(outcome.status == 0 ? genes : errors);
  }
  CHECK(genes > 50);
  CHECK(errors > 50);
}

}  // namespace cnum::test
