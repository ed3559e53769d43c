// Writing in place, against `ref`, which always copies.
#include <doctest/doctest.h>

#include "tests/runtime/bench.h"

namespace cnum::testing {
namespace {

constexpr const char* kTable = "NEW t 24 10\nt = row() * 16 + col()\nu = 3 - t\nPASTE [7 8] t at=[1 1]\n";

std::string random_mask(Dice& dice) {
  const std::string place = dice.one_of({"row()", "row()", "col()"});
  const std::string relation = dice.one_of({"==", "==", "==", "<", "<=", ">", ">=", "!="});
  const std::string number =
      dice.one_of({"0", "1", "2", "2.5", "5", "9", "20", "23", "-1", "0 / 0", "1e30", "5.00000001"});
  const std::string mask = dice.below(2) == 0 ? place + relation + number : number + relation + place;
  return dice.below(3) != 0 ? mask : mask + dice.one_of({" and ", " and ", " or "}) + random_mask(dice);
}

std::string random_write(Dice& dice) {
  switch (dice.below(9)) {
    case 0: {
      const std::string piece = dice.one_of({"[1 2; 3 4]", "([1 0 1] > 0)", "[5]", "t"});
      const int top = dice.below(28) - 2;
      return fmt::format("PASTE {} t at=[{} {}]\n", piece, top, dice.below(14) - 2);
    }
    case 1:
      return dice.one_of({"v = t\n", "t = t > 50\n", "COPY t u\n", "put t t\n", "put u t\n"});
    case 2:
    case 3: {
      const std::string mask = dice.below(4) == 0 ? "t > 40" : random_mask(dice);
      const std::string first = random_write(dice);
      return "where " + mask + "\n" + first + "elsewhere\n" + random_write(dice) + "end\n";
    }
    default: {
      const std::string mask = random_mask(dice);
      const std::string value =
          dice.one_of({"1", "4", "row() - col()", "u", "t + u", "t > 9", "t[-1,0] + t[-1,-1]",
                       "t[2,1] + stencil([0 0 1], t + row())", "stencil([1 0 1; 0 1 0; 1 0 0], t - u[0,1])"});
      return fmt::format("where {}\nt = {} boundary={}\nend\n", mask, value,
                         dice.one_of({"0", "1", "periodic", "zeroflux", "nearest"}));
    }
  }
}

TEST_CASE("random writes to parts of a table leave every register as ref does") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    std::string script = std::string("proc put a b\nPASTE [9] a at=[2 2]\nPASTE [6] b\nend\n") + kTable;
    if (seed % 5 == 0) script += "NEW w 24 10 channels=3\nt = t + w\n";
    for (int i = 0; i < 6; ++i) script += random_write(dice);
    INFO(script);
    Bench fast;
    Bench plain("ref");
    fast.precision = plain.precision = seed % 2 == 0 ? Precision::f32 : Precision::f64;
    REQUIRE(fast.run(script) == "");
    REQUIRE(plain.run(script) == "");
    REQUIRE(fast.registers() == plain.registers());
  }
}

TEST_CASE("cells are written in place unless someone else holds them, and a weak pointer expires") {
  for (const std::string write : {"PASTE [1 2] t at=[3 0]", "where row() == 3\nt = t[-1,0] + col()\nend",
                                  "where u < 0\nwhere col() >= 2 and 4 > col()\nt = 5\nend\nend"}) {
    INFO(write);
    Bench bench;
    bench.run(kTable);
    const std::vector<double> before = read_cells(*bench.array("t"));
    ArrayPtr held = bench.array("t");
    bench.run(write);
    CHECK(read_cells(*held) == before);
    CHECK(read_cells(*bench.array("t")) != before);

    const Array* const cells = bench.array("t").get();
    const std::weak_ptr<const Array> watcher = bench.array("t");
    CHECK(bench.run(write) == "");
    CHECK(bench.array("t").get() == cells);
    CHECK(watcher.expired());
  }
}

TEST_CASE("a write that fails leaves the register as it was") {
  for (const std::string write : {"PASTE [1 2] t at=[3 0.5]", "where row() == 3\nt = [1 2]\nend"}) {
    Bench bench;
    bench.run(kTable);
    const std::string before = bench.registers();
    CHECK(bench.run(write) != "");
    CHECK(bench.registers() == before);
  }
}

}  // namespace
}  // namespace cnum::testing
