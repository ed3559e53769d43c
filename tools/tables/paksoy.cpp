// Tables 3.1 to 3.5 of Paksoy's thesis (1992): two patterns of N cells, and two passes of recall.
#include <fmt/format.h>

#include <array>

#include "backends/sim/machines/machines.h"
#include "backends/sim/processor.h"
#include "backends/sim/sim.h"
#include "tools/tables/tables.h"

namespace cnum::tables {
namespace {

// Generating the weights, one pass of recall, and the whole run.
template <class Item>
using Phases = std::array<Item, 3>;

struct ArrayRow {
  Index pes;
  Index cells;
  Phases<const char*> cycles;
  Phases<const char*> speedup;
  Phases<const char*> efficiency;
};

struct SequentialRow {
  Index cells;
  Phases<const char*> cycles;
};

constexpr std::array kArrayRows{
    ArrayRow{1024, 32, {"16580", "8724", "34028"}, {"1.00*", "4.24", "2.65"}, {"0.0009", "0.0041", "0.0025"}},
    ArrayRow{1024, 64, {"20290", "14451", "49192"}, {"2.99", "10.23", "7.24"}, {"0.0029", "0.0099", "0.0070"}},
    ArrayRow{1024, 128, {"28994", "35679", "100352"}, {"8.14", "16.55", "14.12"}, {"0.0079", "0.0161", "0.0137"}},
    ArrayRow{1024, 256, {"45260*", "117231", "286000"}, {"20.57*", "20.13", "19.76"}, {"0.0200*", "0.0196", "0.0193"}},
    ArrayRow{1024, 512, {"117170", "436719", "990608"}, {"31.55", "21.61", "22.79"}, {"0.0308", "0.0211", "0.0222"}},
    ArrayRow{1024,
             1024,
             {"330610", "1707136?", "3744882?"},
             {"44.57", "22.01?", "24.09?"},
             {"0.0435", "0.0215?", "0.0235?"}},
    ArrayRow{4096, 64, {"32830", "16752", "66334"}, {"1.85", "8.82", "5.37"}, {"0.0004", "0.0021", "0.0013"}},
    ArrayRow{4096, 128, {"39484", "26851", "93186"}, {"5.98", "21.99", "15.21"}, {"0.0014", "0.0053", "0.0013*"}},
    ArrayRow{4096, 256, {"54076", "64095", "182266"}, {"17.22", "36.83", "31.01"}, {"0.0042", "0.0089", "0.0037*"}},
    ArrayRow{4096, 512, {"79174*", "206767", "501930"}, {"46.70*", "45.65", "44.98"}, {"0.0110*", "0.0111", "0.0075*"}},
    ArrayRow{
        4096, 1024, {"177580", "764847", "1707274"}, {"82.97", "49.14*", "52.85"}, {"0.0202", "0.0119*", "0.0109*"}},
    ArrayRow{
        4096, 2048, {"438124", "2971951", "6382026"}, {"134.27", "50.81", "56.54"}, {"0.0327", "0.0173*", "0.0129*"}},
    ArrayRow{4096,
             4096,
             {"1287916", "11765260?", "24818436?"},
             {"182.54", "51.33?", "58.14?"},
             {"0.0445", "0.0125", "0.0138*"}},
    ArrayRow{16384, 128, {"65592", "32748", "131088"}, {"3.60", "18.03", "10.81"}, {"0.0002", "0.0011", "0.0006"}},
    ArrayRow{16384, 256, {"78134", "51411", "180956"}, {"11.91", "45.92", "31.23"}, {"0.0007", "0.0028", "0.0019"}},
    ArrayRow{16384, 512, {"104502", "119967", "344436"}, {"35.38", "78.69", "65.55"}, {"0.0021", "0.0048", "0.0040"}},
    ArrayRow{16384, 1024, {"162374", "381999", "926372"}, {"90.74", "98.40*", "97.41"}, {"0.0055", "0.0060", "0.0059"}},
    ArrayRow{
        16384, 2048, {"298662", "1405743", "3110148"}, {"196.98", "107.42", "116.02"}, {"0.0120", "0.0065", "0.0070"}},
    ArrayRow{
        16384, 4096, {"653414", "5451951", "11557316"}, {"359.80", "110.78", "124.86"}, {"0.0219", "0.0067", "0.0076"}},
    ArrayRow{16384,
             8192,
             {"1691622", "21539250", "44770122"},
             {"555.65", "112.16", "128.92"},
             {"0.0339", "0.0068", "0.0078"}},
    ArrayRow{16384,
             16384,
             {"5082854", "85693360", "176469574"},
             {"739.54", "112.77", "130.82"},
             {"0.0451", "0.0068", "0.0079"}},
    ArrayRow{65536, 256, {"131634", "64680", "260994"}, {"7.07", "36.50", "21.65"}, {"0.0001", "0.0005", "0.0003"}},
    ArrayRow{65536, 512, {"155952", "100291", "356534"}, {"23.71", "94.12", "63.32"}, {"0.0003", "0.0014", "0.0009"}},
    ArrayRow{
        65536, 1024, {"205872", "230751", "667374"}, {"71.57", "162.90*", "135.22"}, {"0.0010", "0.0022*", "0.0020"}},
    ArrayRow{
        65536, 2048, {"310848", "728623", "1768094"}, {"189.25", "207.25", "204.08"}, {"0.0028", "0.0031", "0.0031"}},
    ArrayRow{
        65536, 4096, {"541344", "2672175", "5885694"}, {"434.29", "226.03", "245.18"}, {"0.0066", "0.0034", "0.0037"}},
    ArrayRow{65536,
             8192,
             {"1084512", "10350510", "21785532"},
             {"866.71", "233.41", "264.94"},
             {"0.0132", "0.0035", "0.0040"}},
    ArrayRow{65536,
             16384,
             {"2499552", "40872110", "84243772"},
             {"1503.86", "236.43", "274.04"},
             {"0.0229", "0.0036", "0.0041"}},
    ArrayRow{65536,
             32768,
             {"6644448", "162575000", "331794448"},
             {"2262.66", "237.76", "278.31"},
             {"0.0345", "0.0036", "0.0042"}},
    ArrayRow{65536,
             65536,
             {"20193500", "648619700", "1317433000"},
             {"2977.84", "238.38", "280.37"},
             {"0.0454", "0.0036", "0.0042"}},
};

constexpr std::array kSequentialRows{
    SequentialRow{32, {"16604*", "37056", "90176"}},
    SequentialRow{64, {"60800", "147840", "356480"}},
    SequentialRow{128, {"236288", "590592", "1417472"}},
    SequentialRow{256, {"931328", "2360832", "5652992"}},
    SequentialRow{512, {"3697664", "9440256", "22578186*"}},
    SequentialRow{1024, {"14735360", "37589980*", "90245120"}},
    SequentialRow{2048, {"58830850", "151007200", "360845300"}},
    SequentialRow{4096, {"235102200", "604004400", "1443111000"}},
    SequentialRow{8192, {"939966500", "2415968000", "5771903000"}},
    SequentialRow{16384, {"3758981000", "9663775000", "23086530000"}},
    SequentialRow{32768, {"15034160000", "38654900000", "92343960000"}},
    SequentialRow{65536, {"60133080000", "154619200000", "369371500000"}},
};

Phases<double> count_cycles(const std::string& name, Index cells) {
  const std::unique_ptr<sim::Machine> machine = sim::make_machine(name);
  const ArrayPtr patterns = hollow_array({1, cells, 2});
  sim::Processor training(*machine, {}, false);
  machine->form_weights(training, patterns, true);
  sim::Processor recall(*machine, {}, false);
  machine->recall(recall, {.net = patterns, .probe = hollow_array({1, cells})}, 1);
  const double cycle = machine->specification().cycle.value_or(1);
  const double weights = training.account.seconds() / cycle;
  const double pass = recall.account.seconds() / cycle;
  return {weights, pass, weights + 2 * pass};
}

// Table 3.3 counts two of the operations N times where the thesis's formulas, and any program, need N^2.
Phases<double> tabulated_sequential_cycles(Index cells) {
  const auto n = static_cast<double>(cells);
  const double weights = 14 * n * n + 54 * n;
  const double pass = 36 * n * n + 6 * n;
  return {weights, pass, weights + 2 * pass};
}

Row row_of(const std::string& label, const Phases<const char*>& printed, const Phases<double>& ours, double tolerance) {
  Row row{label};
  for (std::size_t i = 0; i < printed.size(); ++i) row.entries.push_back({printed[i], ours[i], tolerance});
  return row;
}

Phases<double> ratios(Phases<double> above, const Phases<double>& below, Index divisor) {
  for (std::size_t i = 0; i < above.size(); ++i) above[i] /= below[i] * static_cast<double>(divisor);
  return above;
}

std::string text_of(const Phases<double>& numbers, int decimals) {
  return fmt::format("{:.{}f}, {:.{}f}, {:.{}f}", numbers[0], decimals, numbers[1], decimals, numbers[2], decimals);
}

}  // namespace

std::vector<Table> paksoy_tables() {
  constexpr double kTolerance = 0.02;
  const std::string glue = "Cycles. The thesis's formulas have a few more, for which it names no operation.";
  const std::string slip =
      "The printed numbers rest on Table 3.3's slip, and so does the column beside each. What the ISP's program really "
      "counts, and -b sim reports, is in brackets.";
  const auto table = [](const std::string& title, const std::string& note, const std::string& labels) {
    return Table{"Paksoy, Table " + title, note, {labels, "Weights", "One pass", "Whole run"}};
  };
  std::vector<Table> tables{table("3.1: measured on the HAP", glue, "P, N"),
                            table("3.2: estimated for larger HAPs", glue, "P, N"),
                            table("3.3: the sequential ISP",
                                  "The table counts the additions of weights, and the multiplications of recall, N "
                                  "times and not N^2, and so does the "
                                  "column beside each number. What the ISP's program really counts, as the thesis's "
                                  "formulas E.1 and E.2 do, is in brackets.",
                                  "N"),
                            table("3.4: speed-up", slip, "P, N"), table("3.5: efficiency", slip, "P, N")};
  for (const auto& [cells, printed] : kSequentialRows) {
    tables[2].rows.push_back(row_of(fmt::format("{} ({})", cells, text_of(count_cycles("isp", cells), 0)), printed,
                                    tabulated_sequential_cycles(cells), 1e-6));
  }
  for (const auto& [pes, cells, cycles, speedup, efficiency] : kArrayRows) {
    const Phases<double> ours = count_cycles(fmt::format("hap:{}", pes), cells);
    const std::string label = fmt::format("{}, {}", pes, cells);
    tables[pes <= 4096 ? 0 : 1].rows.push_back(row_of(label, cycles, ours, kTolerance));
    for (const bool per_pe : {false, true}) {
      const Index divisor = per_pe ? pes : 1;
      const std::string real = text_of(ratios(count_cycles("isp", cells), ours, divisor), per_pe ? 4 : 2);
      tables[per_pe ? 4 : 3].rows.push_back(row_of(fmt::format("{} ({})", label, real), per_pe ? efficiency : speedup,
                                                   ratios(tabulated_sequential_cycles(cells), ours, divisor),
                                                   kTolerance));
    }
  }
  return tables;
}

}  // namespace cnum::tables
