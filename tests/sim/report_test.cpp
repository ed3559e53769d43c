// What the report and the command say of costs.
#include "tests/sim/costs.h"

namespace cnum::test {
namespace {

TEST_CASE("every statement that ran has a cost, and the host's work is marked") {
  const Workplace workplace;
  const nlohmann::json report =
      costs_of("RANDOM a 40 40\nk = 3\nRESIZE a a size=[20 20]\nb = a * k\nOUTPUT b.npy b", "hap:64");
  double cycles = 0;
  for (const nlohmann::json& statement : report["statements"]) {
    CHECK(statement["cycles"] > 0);
    CHECK(statement["backend"] == (statement["line"] == 4 ? "sim" : "host"));
    cycles += statement["cycles"].get<double>();
  }
  CHECK(report["cycles"] == cycles);
  CHECK(report["statements"][4]["load_seconds"].get<double>() == doctest::Approx(400 * 50e-9).scale(0));
}

TEST_CASE("a cost follows the steps that ran, the fold and the word") {
  const Workplace workplace;
  const auto cycles = [](const std::string& call, const std::string& machine) {
    return last_cost("RANDOM a 64 64\ndef g A=[.1 .1 .1; .1 .1 .1; .1 .1 .1]\n" + call, machine)["cycles"]
        .get<double>();
  };
  CHECK(cycles("g 0 a b 8", "hap:1024") / cycles("g 0 a b 4", "hap:1024") == doctest::Approx(2).epsilon(0.03));
  CHECK(cycles("g 0 a b 4", "hap:1024") / cycles("g 0 a b 4", "hap:4096") == doctest::Approx(4).epsilon(0.1));
  CHECK(cycles("g 0 a b 4", "hap:4096") == cycles("g 0 a b 4 wordbits=12", "hap:4096"));
  CHECK(cycles("g 0 a b settle tol=1e-3", "glitch:1024") > 1.5 * cycles("g 0 a b settle tol=1e-1", "glitch:1024"));
  CHECK(cycles("b = a + a[0,1] wordbits=24", "hap:4096") == 2 * cycles("b = a + a[0,1]", "hap:4096"));
  CHECK(cycles("LABEL (a + 1) b", "hap:4096") > 5 * cycles("LABEL (a > 0.999) b", "hap:4096"));
}

TEST_CASE("too little memory and too narrow a word are warned of") {
  const Outcome outcome =
      cnum({"--machine", "glitch:64", "-e", "NEW a 2 2 fill=100\nb = 3 * a\nc = 3 * a wordbits=9\nNEW d 64 64"});
  CHECK(outcome.status == 0);
  CHECK(outcome.errors.starts_with("Cost on glitch:64"));
  const std::string warnings = outcome.errors.substr(outcome.errors.find("<command line>"));
  CHECK(warnings ==
        "<command line>:2: warning: on glitch:64, the result does not fit in a word of 8 bits; wordbits= widens it\n"
        "<command line>:4: warning: on glitch:64, a PE needs more than its 64 bits of memory\n");
}

TEST_CASE("a warning that repeats is given once, with its count") {
  const Workplace workplace;
  const std::string script = "NEW a 64 64\nrepeat 3\nb = -a\nend\nc = -a";
  const std::string errors = cnum({"--machine", "glitch:64", "-e", script}).errors;
  CHECK(errors.substr(errors.find("<command line>")) ==
        "<command line>:1: warning: on glitch:64, a PE needs more than its 64 bits of memory "
        "(5 times, on lines 1, 3, 5)\n");
  CHECK(costs_of(script, "glitch:64")["warning_counts"] == nlohmann::json{5});
}

TEST_CASE("a machine that does not exist is a wrong call, and the message says what would fit") {
  const std::vector<std::pair<std::string, std::string>> cases{{"cray", "torus:AxB"},
                                                               {"hap:1000", "power of 4"},
                                                               {"hap", "power of 4"},
                                                               {"isp:4", "takes no size"},
                                                               {"glitch:100", "multiple of the 64"},
                                                               {"torus:4x1", "at least 2"},
                                                               {"torus:4x", "at least 2"},
                                                               {"torus:65536x65536", "2^30"},
                                                               {"torus:4x4,t=1", "to="},
                                                               {"hap:64,clock=0", "positive"},
                                                               {"hap:4:4", "power of 4"}};
  for (const auto& [machine, hint] : cases) {
    const Outcome outcome = cnum({"-b", "sim", "--machine", machine, "-e", "PRINT 1"});
    INFO(outcome.errors);
    CHECK(outcome.status == 2);
    CHECK(outcome.errors.find(hint) != std::string::npos);
  }
  CHECK(cnum({"-b", "cpu", "--machine", "isp", "-e", "PRINT 1"}).status == 2);
}

}  // namespace
}  // namespace cnum::test
