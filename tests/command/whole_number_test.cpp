// Counts, positions and indices at the end of what f32 holds: 2^24 is 16777216.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/command_run.h"
#include "tests/support/sanitized.h"

namespace cnum::test {
namespace {

bool asks_for_f64(const std::string& script) {
  const Outcome outcome = cnum({"-e", script});
  return outcome.status == 1 && outcome.errors.find("; use --precision f64") != std::string::npos;
}

std::string printed_in(const std::string& precision, const std::string& script) {
  return cnum({"--precision", precision, "-e", script}).out;
}

}  // namespace

TEST_CASE("a count is exact or refused, and any other sum is rounded" * doctest::skip(kSanitized)) {
  for (const std::string sum : {"SCATTER a 0 n", "REDUCE (a > 0) n", "ACCUMULATE a n", "MATVEC a a n"}) {
    const auto of = [&](const std::string& cells) {
      return fmt::format("NEW a 1 {}\n{}\nPRINT maxval(n)", cells, sum);
    };
    INFO(sum);
    CHECK(asks_for_f64(of("16777217 fill=1")));
    CHECK(printed_in("f64", of("16777217 fill=1")) == "16777217\n");
    CHECK(printed_in("f32", of("16777218 fill=1")) == "16777218\n");
  }
  CHECK(printed_in("f32", "NEW a 1 16777217 fill=2\nREDUCE a n\nPRINT n") == "[33554432]\n");
}

TEST_CASE("a number from count() is exact in a cell or refused, but may be computed with") {
  const Workplace workplace;
  const std::string counted = "n = count([1 0]) + 2^24\n";
  for (const char* use : {"OUTPUT n.csv n", "t = [1 (n)]", "t = [0 0]\nwhere col() == 1\nt = n\nend"})
    CHECK(asks_for_f64(counted + use));
  CHECK(printed_in("f32", counted + "PRINT n ([0] / n) [(n + 1)]") == "16777217 [0] [16777218]\n");
}

TEST_CASE("row() and col() are exact or refused" * doctest::skip(kSanitized)) {
  const std::string last = "\nwhere col() == width(a) - 1\na = 1\nend\nPRINT count(a)";
  CHECK(printed_in("f32", "NEW a 1 16777217" + last) == "1\n");
  CHECK(printed_in("f64", "NEW a 1 16777218" + last) == "1\n");
  CHECK(printed_in("f32", "NEW a 1 16777218\nPRINT sum(a + row())") == "0\n");
  const std::string ramp = "\ndynamics ramp x\nx' = col()\nend\n";
  for (const std::string& use :
       {last, std::string("\nPRINT maxval(a + col())"), ramp + "ramp a 1", ramp + "b = 0\nramp b 1 mask=a"}) {
    INFO(use);
    CHECK(asks_for_f64("NEW a 1 16777218" + use));
  }
  CHECK(asks_for_f64("NEW a 16777218 1\na = row()"));
}

TEST_CASE("an index is exact or refused" * doctest::skip(kSanitized)) {
  CHECK(asks_for_f64("SCATTER 1 [16777217] n"));
  CHECK(asks_for_f64("i = [16777216] + 1\nSCATTER 1 i n"));
  CHECK(printed_in("f32", "SCATTER 1 [16777218] n\nPRINT at(n, 16777218, 0)") == "1\n");
}

}  // namespace cnum::test
