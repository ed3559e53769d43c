// Each fast path is taken where it should be. Results alone cannot show that: a slower path gives the same ones.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/support/command_run.h"

namespace cnum::test {
namespace {

const std::string kDense = "A=[.1 .2 .15; .3 .5 -.1; .05 -.2 .25]";
const std::string kSeven = "A=[1 2 3 4 5 6 7; 0 0 0 1 0 0 0; 0 0 0 0 0 2 0]";
const std::string kSeparable =
    "A=[1 2 3 4 3 2 1; 2 4 6 8 6 4 2; 3 6 9 12 9 6 3; 4 8 12 16 12 8 4; 3 6 9 12 9 6 3; 2 4 6 8 6 4 2; 1 2 3 4 3 2 1]";

// Of the script's last statement that has one. `u` is noise.
std::string path_of(const std::string& backend, const std::string& script) {
  const Workplace workplace;
  const Outcome outcome = cnum({"-b", backend, "--report", "r.json", "-e", "RANDOM u 64 64\n" + script});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  const nlohmann::json statements = nlohmann::json::parse(contents_of("r.json")).at("statements");
  std::string path = "none";
  for (const nlohmann::json& statement : statements) path = statement.value("path", path);
  return path;
}

std::string gene(const std::string& options, const std::string& time = "0.5") {
  return "def g " + options + "\ng u u y " + time;
}

std::string dynamics(const std::string& rate) { return "dynamics d x\nx' = " + rate + "\nend\nd u 0.5 dt=0.1"; }

TEST_CASE("the CPU's paths") {
  for (const std::string backend : {"cpu", "mc"}) {
    CHECK(path_of(backend, gene("A=[-1] B=[1 2 3] dt=1.25", "5")) == "uncoupled");
    CHECK(path_of(backend, gene("A=[2] B=[1 2 3]", "50")) == "closed-form");
    CHECK(path_of(backend, gene(kDense)) == "folded");
    CHECK(path_of(backend, gene(kSeparable)) == "folded-separable");
    CHECK(path_of(backend, gene(kSeven)) == "folded");
    CHECK(path_of(backend, gene(kDense + " method=rk4")) == "stages");
    CHECK(path_of(backend, dynamics("x[0,1] * x - x")) == "stages");
    CHECK(path_of(backend,
                  "NEW u 256 256\ndef g A=[0 1 0; 1 2 1; 0 1 0] z=3.5 boundary=-1\n"
                  "g 0 (row() + col() + u < 1) y 10") == "sleeping-tiles");
  }
}

TEST_CASE("a cellular network that is written as dynamics takes a gene's path") {
  CHECK(path_of("cpu", dynamics("-x + stencil([.1 .2 .15; .3 .5 -.1; .05 -.2 .25], sat(x)) + 0.3")) == "folded");
}

TEST_CASE("the GPU's paths") {
  CHECK(path_of("cuda-emu", gene("A=[2] B=[1 2 3]")) == "uncoupled");
  CHECK(path_of("cuda-emu", gene(kDense)) == "sweeps");
  CHECK(path_of("cuda-emu", gene(kDense, "5")) == "generated");
  CHECK(path_of("cuda-emu", gene(kSeven + " method=heun", "2")) == "generated");
  CHECK(path_of("cuda-emu", "dynamics d x\nx' = x[0,1] * x / 2 - x\nend\nd u 3 dt=0.1") == "generated");
  CHECK(path_of("cuda-emu", "repeat 100\nu = sin(u[1,0]) + u / 2\nend") == "generated");
}

TEST_CASE("the other back ends' paths") {
  CHECK(path_of("ref", gene(kDense)) == "equations");
  CHECK(path_of("sim", gene(kDense)) == "array");
}

TEST_CASE("a statement lists each path that it took, and has none if it does not step") {
  CHECK(path_of("cpu", "def g\nrepeat 2 as i\ng u u y 0.5 A=[(i) -1 0]\nend") == "closed-form, folded");
  CHECK(path_of("cpu", "def g A=[-1]\nLEARN g u 0 u 0.5 free=z budget=3 error=e") == "uncoupled");
  CHECK(path_of("cpu", "y = u + 1") == "none");
}

}  // namespace
}  // namespace cnum::test
