// SELECT at its edges: a table of no rows, and the last column that f32 can name.
#include <doctest/doctest.h>

#include "tests/support/command_run.h"

namespace cnum::test {
namespace {

Outcome with_no_rows(const std::string& statements) {
  return cnum({"-e", "def g z=1\nSELECT [1 2] 0 t", "-e", statements});
}

}  // namespace

TEST_CASE("a table of no rows is written as its header alone") {
  const Workplace workplace;
  REQUIRE(with_no_rows("OUTPUT a.csv t header=\"row col value\"\nOUTPUT b.csv t\nOUTPUT c.npy t").status == 0);
  CHECK(contents_of("a.csv") == "row,col,value\n");
  CHECK(std::filesystem::file_size("b.csv") == 0);
  CHECK(contents_of("c.npy").find("(0, 3)") != std::string::npos);
  CHECK(with_no_rows("OUTPUT d.csv t header=\"row col\"").errors.find("has 3 column") != std::string::npos);
}

TEST_CASE("any use of its cells is an error that says so") {
  const Workplace workplace;
  for (const char* use : {"x = t + 1", "x = mean(t)", "x = at(t, 0, 0)", "g 0 t x 1", "g t 0 x 1", "CONV [1 2 3] t x",
                          "STACK 1 t x", "REDUCE t x", "SELECT 1 t x", "HOPFIELD_TRAIN t x", "HOPFIELD_RECALL t 1 x",
                          "where t\nx = row()\nend", "OUTPUT t.png t"}) {
    const Outcome outcome = with_no_rows(use);
    INFO(std::string(use), "\n", outcome.errors);
    CHECK(outcome.status == 1);
    CHECK(outcome.errors.find("this table has no rows") != std::string::npos);
  }
  CHECK(with_no_rows("t = row()").errors.find("nothing here gives row() and col() a size") != std::string::npos);
}

TEST_CASE("columns are exact, or the image is refused") {
  const auto last_column = [](const std::string& width, const std::string& precision) {
    return cnum({"--precision", precision, "-e", "NEW a 1 " + width + " fill=1\nSELECT a (a > a[0,1]) t\nPRINT t"});
  };
  CHECK(last_column("16777217", "f32").out == "[0 16777216 1]\n");
  CHECK(last_column("16777218", "f32").errors.find("use --precision f64") != std::string::npos);
  CHECK(last_column("16777218", "f64").out == "[0 16777217 1]\n");
}

}  // namespace cnum::test
