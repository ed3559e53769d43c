#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "tests/support/command_run.h"

namespace cnum::test {

TEST_CASE("a wrong call exits with 2 and names the fault") {
  const Workplace workplace;
  const std::vector<std::pair<std::vector<std::string>, std::string>> calls{
      {{"--backnd=cpu"}, "did you mean '--backend'?"},
      {{"-b", "cpuu"}, "did you mean 'cpu'?"},
      {{"--precision", "f16"}, "f32 or f64"},
      {{"--dt", "0"}, "--dt must be a number above 0"},
      {{"--threads", "1.5"}, "--threads must be a whole number"},
      {{"-b", "cuda", "--device", "-1"}, "--device must be a whole number"},
      {{"--device", "0", "-e", "PRINT 1"}, "for cuda and mpi:cuda, and not mc"},
      {{"--dt"}, "--dt"},
      {{"absent.cdo"}, "absent.cdo"},
      {{"-e", "PRINT 1", "other.cdo"}, "two scripts"},
      {{"-e", "PRINT 1", "-f", "other"}, "two scripts"},
      {{"-e", "param steps = 1", "-D", "step=2"}, "did you mean 'steps'?"},
      {{"-e", "param steps = 1", "-D", "steps=many"}, "'steps' is a number"},
      {{"-e", "param steps = 1", "-D", "steps"}, "NAME=VALUE"},
      {{"--help", "INPTU"}, "did you mean 'INPUT'?"},
  };
  for (const auto& call : calls) {
    const Outcome outcome = cnum(call.first);
    INFO(call.first.front(), ": ", outcome.errors);
    CHECK(outcome.status == 2);
    CHECK(outcome.errors.find(call.second) != std::string::npos);
    CHECK(outcome.out.empty());
  }
}

TEST_CASE("scripts and arguments") {
  const Workplace workplace;
  workplace.write("any name", "PRINT $1 $2");
  workplace.write("Upper.CDO", "\xEF\xBB\xBFPRINT $1\r\n");
  workplace.write("lib/part.cdo", "PRINT \"part\"");
  CHECK(cnum({"-f", "any name", "-3", "--", "--check"}).out == "-3 --check\n");
  CHECK(cnum({"Upper.CDO", "--noviz", "next.cdo"}).out == "next.cdo\n");
  CHECK(cnum({"-e", "a = 2", "-e", "PRINT a"}).out == "2\n");
  CHECK(cnum({"-I", "none", "-Ilib", "-e", "include part.cdo"}).out == "part\n");
  CHECK(cnum({"-e", "param a = 1\nparam b = \"\"\nPRINT a b", "-Da=-2", "-D", "b=x=[y, z]"}).out == "-2 x=[y, z]\n");
  CHECK(cnum({"-e", ""}).status == 0);
}

TEST_CASE("settings") {
  const Workplace workplace;
  CHECK(cnum({"--dt", "0.5", "-e", "def g z=1\ng 0 [0] y 1\nPRINT y"}).out == "[0.75]\n");
  CHECK(cnum({"-e", "PRINT ([1] / 3)"}).out == "[0.33333334]\n");
  CHECK(cnum({"--precision=f64", "-e", "PRINT ([1] / 3)"}).out == "[0.3333333333333333]\n");
  CHECK(cnum({"-e", "OUTPUT a.png [1 -1]"}).status == 0);
  CHECK(cnum({"--polarity", "white", "-e", "INPUT a.png a\nPRINT a"}).out == "[-1 1]\n");
}

TEST_CASE("--check runs nothing, and needs no arguments") {
  const Workplace workplace;
  CHECK(cnum({"--check", "-e", "OUTPUT a.npy [1]\nPRINT $1"}).status == 0);
  CHECK(!std::filesystem::exists("a.npy"));
  CHECK(cnum({"--check", "-e", "PRINT a"}).status == 2);
}

TEST_CASE("--disasm") {
  const Workplace workplace;
  workplace.write("s.cdo", "def g { $0| } A=[2]\nagain:\ng [1] 0 a 5\njump again 3\n");
  // Files are counted through the whole process.
  const std::string listing = std::regex_replace(cnum({"--disasm", "s.cdo"}).out, std::regex("file [0-9]+"), "file N");
  CHECK(listing == R"(script():
    0  statement      s.cdo:3 a
    1  constant       [1]
    2  constant       0
    3  constant       5
    4  constant       "g of file N, line 1"
    5  constant       {g}
    6  constant       [2]
    7  execute        gene U X0 time identity output A -> out
    8  store          a
    9  statement      s.cdo:4
   10  constant       3
   11  count_jump     @13 .jumps1
   12  jump           @0
   13  leave

g(x):
    0  load           x
    1  apply          abs
    2  leave
)");
}

TEST_CASE("--report lists statements in source order, with calls and steps") {
  const Workplace workplace;
  const std::string name = "a \"quoted\"\\name.cdo";
  workplace.write(name, "proc p a\n g 0 a a 1\nend\ndef g z=1\na = [0]\nrepeat 3\n p a\nend\nif 0\n PRINT 1\nend\n");
  REQUIRE(cnum({"-b", "tbb", "--report", "r.json", name}).status == 0);
  const auto report = nlohmann::json::parse(contents_of("r.json"));
  std::string rows;
  for (const auto& row : report.at("statements")) {
    rows += row.at("line").dump() + " " + row.at("name").get<std::string>() + " " + row.at("calls").dump() + "\n";
    CHECK(row.at("file").get<std::string>() == name);
    CHECK(row.at("backend").get<std::string>() == "mc");
    CHECK(row.value("steps", 0) == (row.at("name") == "g" ? 30 : 0));
    CHECK((row.at("seconds").get<double>() > 0) == (row.at("calls").get<int>() > 0));
  }
  CHECK(rows == "2 g 3\n5 = 1\n6 repeat 1\n7 p 3\n9 if 1\n10 PRINT 0\n");
  CHECK(cnum({"--report", "no/folder/r.json", name}).status == 1);
}

TEST_CASE("a failed write to standard output is an error") {
  std::ofstream full("/dev/full");
  std::ostringstream errors;
  CHECK(run_command({"-e", "PRINT 1"}, full, errors) == 1);
  CHECK(errors.str().find("standard output") != std::string::npos);
}

}  // namespace cnum::test
