// The simulated machines against the papers.
#include "tests/sim/costs.h"
#include "tools/tables/tables.h"

namespace cnum::test {
namespace {

TEST_CASE("every number of the papers' tables is met, but for their misprints") {
  int count = 0;
  for (const auto paper : {tables::paksoy_tables, tables::glitch_tables, tables::tarkov_tables}) {
    for (const tables::Table& table : paper()) {
      for (const tables::Row& row : table.rows) {
        for (const tables::Entry& entry : row.entries) {
          INFO(table.title, ": ", row.label, ": ", entry.printed, " against ", entry.ours);
          CHECK((entry.is_misprint() || entry.agrees()));
          ++count;
        }
      }
    }
  }
  CHECK(count == 306 + 73 + 18);
}

const std::string kTwoPatterns =
    "NEW a 16 16\nSTACK (row() + a < 8) (col() + a < 8) p\nHOPFIELD_TRAIN p net\n"
    "HOPFIELD_RECALL net (row() + a < 7) out";

TEST_CASE("a script's Hopfield memory costs what Paksoy measured, and what his formulas give the ISP") {
  const Workplace workplace;
  const nlohmann::json hap = costs_of(kTwoPatterns, "hap:4096")["statements"];
  CHECK(hap[2]["cycles"].get<double>() + hap[3]["cycles"].get<double>() == doctest::Approx(182266).epsilon(0.02));
  CHECK(hap[2]["basis"] == "validated");
  constexpr double kCells = 256;
  const nlohmann::json isp = costs_of(kTwoPatterns, "isp")["statements"];
  CHECK(isp[2]["cycles"] == 42 * kCells * kCells + 18 * kCells);
  CHECK(hap[2]["speedup"].get<double>() ==
        doctest::Approx(isp[2]["cycles"].get<double>() / hap[2]["cycles"].get<double>()));
  // The statement also makes its probe.
  CHECK(isp[3]["cycles"].get<double>() == doctest::Approx(2 * (64 * kCells * kCells - 22 * kCells)).epsilon(0.01));
}

TEST_CASE("a layer on a torus costs what Tarkov's equations 6 and 13 say, and takes the cheaper map") {
  const Workplace workplace;
  const auto cost = [](int neurons, const std::string& map) {
    return last_cost("NEW w " + std::to_string(neurons) + " 640\nNEW x 1 640\nMATVEC w x y " + map,
                     "torus:8x8,to=1,tw=10");
  };
  CHECK(cost(128, "map=rows")["machine_seconds"] == 2 * 128 * 640 / 64 + (640 - 10) * 10);
  CHECK(cost(128, "map=cols")["machine_seconds"].get<double>() ==
        doctest::Approx(2 * (2 * 640 - 1 + 63 * 10 * 5.0 / 3)));
  CHECK(cost(128, "")["map"] == "cols");
  CHECK(cost(512, "")["map"] == "rows");
  CHECK(cost(512, "")["basis"] == "validated");
  CHECK(cost(500, "")["basis"] == "extrapolated");
  CHECK(!cost(128, "").contains("cycles"));
}

TEST_CASE("on GLiTCH scan lines win on a short chain, and patches on a long one") {
  const Workplace workplace;
  const std::string script = "NEW a 512 512\nNEW w 11 11 fill=5\nCONV a w out";
  CHECK(last_cost(script, "glitch:1024")["map"] == "scanline");
  CHECK(last_cost(script, "glitch:262144")["map"] == "patch=512");
  CHECK(last_cost(script, "glitch:1024")["basis"] == "calibrated");
}

}  // namespace
}  // namespace cnum::test
